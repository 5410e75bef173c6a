import { decodeText } from "#shared/text.ts";
import { readInside, realPath } from "../disk.ts";
import type { ClaimReport } from "../evaluate.ts";
import { remember } from "../memo.ts";
import type { Source } from "../store/record.ts";
import { isProse } from "../text.ts";
import { type Sentence, sentencesOf } from "./reading/sentences.ts";

/** The share of words that two sentences must have in common to be one, reworded. */
const REWORDED = 0.6;

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const plain = (text: string) => ` ${wordsOf(text).join(" ")} `;

function likeness(a: string, b: string): number {
  const [left, right] = [new Set(wordsOf(a)), new Set(wordsOf(b))];
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared / Math.max(1, left.size + right.size - shared);
}

function mostAlike(sentences: readonly Sentence[], text: string, atLeast = 0) {
  const scored = sentences.map((sentence) => ({ sentence, score: likeness(sentence.text, text) }));
  return scored.filter(({ score }) => score >= atLeast).sort((a, b) => b.score - a.score)[0]
    ?.sentence;
}

const containing = (sentences: readonly Sentence[], text: string) =>
  wordsOf(text).length ? sentences.filter((each) => plain(each.text).includes(plain(text))) : [];

/** The sentence that a new claim is about. The claim may paraphrase it if a line is given. */
export function sentenceFor(sentences: readonly Sentence[], text: string, line?: number) {
  const there = sentences.filter(
    (each) => line !== undefined && each.line <= line && line <= each.endLine,
  );
  const elsewhere = containing(sentences, text);
  const near = mostAlike(there, text);
  // A line number that is off must not bind the claim to an unrelated rule.
  return near && (likeness(near.text, text) > 0 || elsewhere.length === 0) ? near : elsewhere[0];
}

/**
 * Where a claim's sentence is now, nearest to its old line first. `exact` is false for a sentence
 * that was reworded since, which may or may not still say the same.
 */
export function locate(
  sentences: readonly Sentence[],
  { text, source }: { text: string; source?: Source },
): { found: Sentence[]; exact: boolean } {
  const quote = source?.quote;
  const same = sentences.filter((each) => each.text === quote);
  const alike =
    same.length > 0 || !quote
      ? same
      : sentences.filter((each) => plain(each.text) === plain(quote));
  const found = quote ? alike : containing(sentences, text);
  const distance = ({ line }: Sentence) => Math.abs(line - (source?.line ?? 0));
  if (found.length > 0)
    return { found: found.sort((a, b) => distance(a) - distance(b)), exact: true };
  const reworded = containing(sentences, text)[0] ?? mostAlike(sentences, quote ?? text, REWORDED);
  return { found: reworded ? [reworded] : [], exact: false };
}

export function readSentences(root: string, path: string): Sentence[] {
  try {
    const real = realPath(root, path);
    const bytes = real !== undefined && isProse(real) ? readInside(root, real) : undefined;
    return bytes ? sentencesOf(decodeText(bytes), path) : [];
  } catch {
    // A source only says where to look, so losing it changes no verdict.
    return [];
  }
}

/** A sentence whose code and links were edited, found by the words around them. */
export function withOtherNames(
  sentences: readonly Sentence[],
  quote: string,
): Sentence | undefined {
  const frame = (text: string) =>
    plain(text.replace(/`[^`]*`|\[[^\]]*\]\([^)]*\)|\S+\/\S+/g, " name "));
  return mostAlike(
    sentences.filter(({ text }) => frame(text) === frame(quote)),
    quote,
  );
}

/** Points the reports that need attention at the lines where their sentences are now. */
export function followSources(root: string, claims: readonly ClaimReport[]): void {
  const documents = new Map<string, Sentence[]>();
  for (const claim of claims) {
    const { state, source } = claim;
    const path = source?.path;
    if (!path || !source.quote || (state !== "stale" && state !== "suspect")) continue;
    const sentences = remember(documents, path, () => readSentences(root, path));
    const [sentence] = locate(sentences, claim).found;
    if (sentence) claim.source = { ...source, line: sentence.line };
  }
}

/** A source as it reads now, for a claim that is pinned anew. */
export function refreshSource(root: string, source: Source | undefined, text: string) {
  if (!source?.path) return source;
  const [sentence] = locate(readSentences(root, source.path), { text, source }).found;
  return sentence ? { path: source.path, line: sentence.line, quote: sentence.text } : source;
}
