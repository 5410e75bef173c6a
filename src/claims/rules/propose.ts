import { canonicalJson } from "#core/digest.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { type LookOptions, withContext } from "../context.ts";
import type { ClaimInput } from "../input.ts";
import { remember } from "../memo.ts";
import type { Predicate } from "../predicates/index.ts";
import { isFinal } from "../state.ts";
import { readStoreIfAny } from "../store/store.ts";
import { followSentences } from "./follow.ts";
import { readRules } from "./reading/documents.ts";
import { mentionsIn } from "./reading/mentions.ts";
import type { Sentence } from "./reading/sentences.ts";
import { predicateFor, survey } from "./survey.ts";

export interface ScanOptions extends LookOptions {
  /** One rules file, from the repository's root. Default: all of them. */
  file?: string;
}

export interface Proposal extends ClaimInput {
  source: { path: string; line: number; quote: string };
  while: Predicate[];
}

export interface ScanReport {
  files: string[];
  /** A claim for each sentence that names something which exists. Pass them to `importClaims`. */
  proposals: Proposal[];
  skipped: { name: string; path: string; line: number; reason: string }[];
}

export function scanRules(options: ScanOptions = {}): Promise<ScanReport> {
  return withContext(options, async (context) => {
    const documents = await readRules(context, options.file);
    const files = await context.files();
    files.tree.assertListed();
    const mentions = documents.flatMap(mentionsIn).filter(({ kind }) => kind.propose);
    const repository = await survey(mentions, files, context, { proposing: true });
    const results = await inPool(mentions, CLAIM_LIMITS.localChecks, async (mention) => ({
      mention,
      result: await predicateFor(mention, repository, context),
    }));
    const stored = await followSentences(readStoreIfAny(context.root), context);
    const open = stored.filter(({ state }) => !isFinal(state));
    const covered = new Set(open.map(({ source, text }) => canonicalJson([source?.path, text])));
    const proposals = new Map<Sentence, Proposal>();
    const skipped: ScanReport["skipped"] = [];
    for (const { mention, result } of results) {
      const { name, file: path, sentence } = mention;
      const { text, line } = sentence;
      if (covered.has(canonicalJson([path, text]))) {
        skipped.push({ name, path, line, reason: "its sentence has a claim already" });
      } else if (typeof result === "string") {
        if (mention.weight !== "faint") skipped.push({ name, path, line, reason: result });
      } else {
        const proposal = proposals.get(sentence) ?? {
          text,
          source: { path, line, quote: text },
          while: [],
        };
        proposals.set(sentence, proposal);
        if (proposal.while.length < CLAIM_LIMITS.predicates) proposal.while.push(result);
        else skipped.push({ name, path, line, reason: "its sentence names too many things" });
      }
    }
    const firsts = new Map<string, ScanReport["skipped"][number]>();
    for (const each of skipped)
      remember(firsts, `${each.path} ${each.name} ${each.reason}`, () => each);
    const paths = documents.map(({ path }) => path);
    return { files: paths, proposals: [...proposals.values()], skipped: [...firsts.values()] };
  });
}
