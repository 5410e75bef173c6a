import { CLAIM_LIMITS } from "#core/limits.ts";
import { runCheck } from "../check.ts";
import { type LookOptions, withContext } from "../context.ts";
import type { ClaimReport } from "../evaluate.ts";
import { remember } from "../memo.ts";
import { isBroken } from "../state.ts";
import { homeOf, importsOf, type RulesDocument, readDocument } from "./documents.ts";
import { locate } from "./place.ts";
import type { Sentence } from "./sentences.ts";

export interface Rendering {
  text: string;
  /** The claims whose sentences were left out. */
  dropped: ClaimReport[];
  /** The claims whose sentences were marked. */
  marked: ClaimReport[];
  /** Stale or suspect claims on this file whose sentences are no longer in it. */
  unplaced: ClaimReport[];
}

type Fate = "drop" | "unverified" | "possibly outdated";
type Edit = { start: number; end: number; text: string };

/** Claim texts and reasons never enter the prompt: only these fixed words do. */
function mark({ start, end, block, text }: Sentence, fate: Fate): Edit {
  if (block.kind === "code") return { start: end, end, text: `  # [${fate}]` };
  // Before the first cell, a mark would break the row.
  const at = block.kind === "row" && text.startsWith("|") ? start + 1 : start;
  return { start: at, end: at, text: at === start ? `[${fate}] ` : ` [${fate}]` };
}

/** Stands where a sentence was, until what it leaves behind has been tidied. */
const GAP = "\uffff";
const EMPTIED_LINE = /^(?:[ \t>]|[-*+] |\d+[.)] |#+ |\[[ x]\] )*\uffff[\s\uffff]*$/;
const GAP_AND_SPACE = /[ \t]*\uffff[ \t\uffff]*(?=[\r\n]|$)|\uffff[ \t]*/g;

function apply(text: string, edits: Edit[]): string {
  let result = text.replaceAll(GAP, "\ufffd");
  for (const edit of edits.sort((a, b) => b.start - a.start)) {
    result = result.slice(0, edit.start) + edit.text + result.slice(edit.end);
  }
  const kept: string[] = [];
  let afterGap = false;
  for (const line of result.split(/(?<=\n|\r(?!\n))/)) {
    const doubledBlank = afterGap && line.trim() === "" && !kept.at(-1)?.trim();
    afterGap = EMPTIED_LINE.test(line);
    if (!afterGap && !doubledBlank) kept.push(line.replace(GAP_AND_SPACE, ""));
  }
  return kept.join("");
}

function fatesIn({ sentences }: RulesDocument, claims: ClaimReport[], result: Rendering) {
  const placed = claims.map((claim) => ({ claim, ...locate(sentences, claim) }));
  const vouched = new Set(
    placed
      .filter(({ claim, exact }) => exact && !isBroken(claim.state))
      .flatMap(({ found }) => found),
  );
  const fates = new Map<Sentence, Fate>();
  for (const { claim, found, exact } of placed) {
    const { state } = claim;
    if (state === "valid" || state === "verified") continue;
    // A retired claim has no say on a sentence that a newer claim stands for.
    const retired = state === "superseded" || state === "invalidated";
    const yields = retired || !exact;
    const own = found.filter((each) => !(yields && vouched.has(each)) && (exact || !retired));
    if (own.length === 0 && !retired) result.unplaced.push(claim);
    if (own.length === 0) continue;
    const fate = !isBroken(state) ? "unverified" : exact ? "drop" : "possibly outdated";
    (fate === "drop" ? result.dropped : result.marked).push(claim);
    for (const sentence of own) if (fates.get(sentence) !== "drop") fates.set(sentence, fate);
  }
  return fates;
}

export function renderRules(file: string, options: LookOptions = {}): Promise<Rendering> {
  return withContext(options, async (context) => {
    const { root } = context;
    const top = readDocument(root, file);
    const { claims } = (await runCheck({ ...options, write: false }, context)).report;
    const homes = new Map<string, string>();
    const home = (path = "") => remember(homes, path, () => homeOf(root, path) ?? path);
    const result: Rendering = { text: "", dropped: [], marked: [], unplaced: [] };
    const seen = new Set([top.path]);

    const render = (document: RulesDocument): string => {
      const own = claims.filter(({ source }) => home(source?.path) === document.path);
      const fates = fatesIn(document, own, result);
      const edits = document.sentences.flatMap((sentence): Edit[] => {
        const { start, end, text } = sentence;
        const fate = fates.get(sentence);
        if (fate) return [fate === "drop" ? { start, end, text: GAP } : mark(sentence, fate)];
        const [other] = /^@\S+$/.test(text) ? importsOf(root, document.path, sentence) : [];
        if (!other) return [];
        if (seen.has(other)) return [{ start, end, text: GAP }];
        if (seen.add(other).size > CLAIM_LIMITS.includedFiles) return [];
        return [{ start, end, text: render(readDocument(root, other)).trimEnd() }];
      });
      return edits.length > 0 ? apply(document.text, edits) : document.text;
    };
    result.text = render(top);
    return result;
  });
}
