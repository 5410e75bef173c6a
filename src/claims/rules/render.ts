import { CLAIM_LIMITS } from "#core/limits.ts";
import { runCheck } from "../check.ts";
import { type LookOptions, withContext } from "../context.ts";
import type { ClaimReport } from "../evaluate.ts";
import { remember } from "../memo.ts";
import { isBroken } from "../state.ts";
import { type Judged, judge } from "./judge.ts";
import { locate } from "./place.ts";
import { homeOf, importsOf, type RulesDocument, readDocument } from "./reading/documents.ts";
import { mentionsIn } from "./reading/mentions.ts";
import type { Sentence } from "./reading/sentences.ts";
import { isOnNames } from "./scanned.ts";

export interface Rendering {
  text: string;
  /** The claims whose sentences were left out. */
  dropped: ClaimReport[];
  /** The claims whose sentences were marked. */
  marked: ClaimReport[];
  /** Stale or suspect claims on this file whose sentences are no longer in it. */
  unplaced: ClaimReport[];
}

/** "drop", or the words to put before the sentence. */
type Fate = string;
type Edit = { start: number; end: number; text: string };

const PLAIN_NAME = /^[\w@./:#-]{1,200}$/;
const FORBIDS = /\b(never|must not|do not|don['’]t)\b/i;

/**
 * What becomes of a sentence whose claim says only that the things it names exist. If those have
 * moved, the rule still stands. So does a prohibition, whatever became of them.
 */
function fateOfReference(sentence: Sentence, faults: Judged[]): Fate {
  const own = faults.filter(({ mention, fault }) => mention.sentence === sentence && fault.certain);
  const moves = own.flatMap(({ mention: { name }, fault: { suggestion = "" } }) =>
    PLAIN_NAME.test(name) && PLAIN_NAME.test(suggestion) ? `${name} is now ${suggestion}` : [],
  );
  if (moves.length > 0 && moves.length === own.length) return moves.join("; ");
  return own.length === 0 || FORBIDS.test(sentence.text) ? "possibly outdated" : "drop";
}

/** Claim texts and reasons never enter the prompt: only fixed words and plain names do. */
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

function fatesIn(
  { sentences }: RulesDocument,
  claims: ClaimReport[],
  result: Rendering,
  fateOfStale: (claim: ClaimReport, sentence: Sentence) => Fate,
) {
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
    const [first] = own;
    if (!first) continue;
    const broken = retired ? "drop" : fateOfStale(claim, first);
    const fate = !isBroken(state) ? "unverified" : exact ? broken : "possibly outdated";
    (fate === "drop" ? result.dropped : result.marked).push(claim);
    for (const sentence of own) if (fates.get(sentence) !== "drop") fates.set(sentence, fate);
  }
  return fates;
}

export function renderRules(file: string, options: LookOptions = {}): Promise<Rendering> {
  return withContext(options, async (context) => {
    const { root } = context;
    const top = readDocument(root, file);
    const { report, records } = await runCheck({ ...options, write: false }, context);
    const { claims } = report;
    const onNames = new Set(records.filter(isOnNames).map(({ id }) => id));
    const homes = new Map<string, string>();
    const home = (path = "") => remember(homes, path, () => homeOf(root, path) ?? path);
    const result: Rendering = { text: "", dropped: [], marked: [], unplaced: [] };
    const seen = new Set([top.path]);

    const render = async (document: RulesDocument): Promise<string> => {
      const own = claims.filter(({ source }) => home(source?.path) === document.path);
      const lost = own.some(({ id, state }) => state === "stale" && onNames.has(id));
      const faults = lost
        ? (await judge(mentionsIn(document), await context.files(), context)).faults
        : [];
      const fates = fatesIn(document, own, result, ({ id }, sentence) =>
        onNames.has(id) ? fateOfReference(sentence, faults) : "drop",
      );
      const edits: Edit[] = [];
      for (const sentence of document.sentences) {
        const { start, end, text } = sentence;
        const fate = fates.get(sentence);
        if (fate) edits.push(fate === "drop" ? { start, end, text: GAP } : mark(sentence, fate));
        const [other] =
          !fate && /^@\S+$/.test(text) ? importsOf(root, document.path, sentence) : [];
        if (!other) continue;
        if (seen.has(other)) edits.push({ start, end, text: GAP });
        else if (seen.add(other).size <= CLAIM_LIMITS.includedFiles) {
          edits.push({ start, end, text: (await render(readDocument(root, other))).trimEnd() });
        }
      }
      return edits.length > 0 ? apply(document.text, edits) : document.text;
    };
    result.text = await render(top);
    return result;
  });
}
