import { canonicalJson } from "#core/digest.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { inPool } from "#shared/pool.ts";
import { type Context, type LookOptions, withContext } from "../context.ts";
import { messageOf } from "../errors.ts";
import type { ClaimInput } from "../input.ts";
import { checkView, pinPredicate } from "../look.ts";
import { remember } from "../memo.ts";
import type { Predicate } from "../predicates/index.ts";
import { isFinal } from "../state.ts";
import { readStoreIfAny } from "../store/store.ts";
import { readRules } from "./documents.ts";
import { type Mention, mentionsIn } from "./mentions.ts";
import { Resolver } from "./resolve.ts";
import type { Sentence } from "./sentences.ts";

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

async function predicateFor(mention: Mention, resolver: Resolver, context: Context) {
  if (mention.skip) return mention.skip;
  if (mention.sentence.text.length > CLAIM_LIMITS.textChars) return "its sentence is too long";
  try {
    const resolution = await resolver.resolve(mention);
    if ("skip" in resolution) return resolution.skip;
    const pinned = await pinPredicate(resolution, context);
    const { result, reason } = await checkView(pinned, context);
    return result === "PASS" ? pinned : reason;
  } catch (error) {
    return messageOf(error);
  }
}

export function scanRules(options: ScanOptions = {}): Promise<ScanReport> {
  return withContext(options, async (context) => {
    const documents = await readRules(context, options.file);
    const files = await context.files();
    files.tree.assertListed();
    const mentions = documents.flatMap(mentionsIn);
    const resolver = new Resolver(files, mentions);
    const results = await inPool(mentions, CLAIM_LIMITS.localChecks, async (mention) => ({
      mention,
      result: await predicateFor(mention, resolver, context),
    }));
    const open = readStoreIfAny(context.root).filter(({ state }) => !isFinal(state));
    const covered = new Set(open.map(({ source, text }) => canonicalJson([source?.path, text])));
    const proposals = new Map<Sentence, Proposal>();
    const skipped: ScanReport["skipped"] = [];
    for (const { mention, result } of results) {
      const { name, file: path, sentence } = mention;
      const { text, line } = sentence;
      if (covered.has(canonicalJson([path, text]))) {
        skipped.push({ name, path, line, reason: "its sentence has a claim already" });
      } else if (typeof result === "string") {
        skipped.push({ name, path, line, reason: result });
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
