import { blocksOf, type Range, type Span } from "./markdown.ts";

/** A sentence, a heading, a table row or a line of code: the unit that a claim is bound to. */
export interface Sentence {
  /** As written, on one line. */
  text: string;
  /** Offsets in the file's text. */
  start: number;
  end: number;
  line: number;
  endLine: number;
  /** The block that it is in. Lines of one code block share it. */
  block: {
    start: number;
    kind: "prose" | "code" | "row";
    language?: string;
    /** What introduces it, nearest first: the lines that its list hangs from, then its headings. */
    above?: string[];
    /** A code block with an ignore comment on the line before it. */
    ignored?: boolean;
  };
  /** Inline code and link targets, in order. */
  spans: Span[];
}

const FRONT_MATTER = /^---\r?\n[\w-]+:[\s\S]*?\n---(?=\r?\n|$)/;
export const FRONT_MATTER_LANGUAGE = "front matter";
const BOUNDARY = /(?<!\b(?:e\.g|i\.e|etc|vs|cf|approx|incl))[.!?]["')\]”’]*\s+|[。！？]\s*/gi;
/** Tables are not part of CommonMark, and come as a paragraph. So does a list of imports. */
const ROWS = /^[\s>]*\|?\s*:?-+:?\s*\|[\s|:-]*$|^@\S+\s*$/m;
const MARKDOWN = /(\.(md|mdc|mdx|markdown)|rules|goosehints)$/i;

/** The lines of a file's front matter. They are settings, so no claim is bound to one. */
export function frontMatterOf(source: string): Sentence[] {
  const block = { start: -1, kind: "code", language: FRONT_MATTER_LANGUAGE } as const;
  const lines = FRONT_MATTER.exec(source)?.[0].matchAll(/^.*$/gm) ?? [];
  return [...lines]
    .filter(({ index }) => source[index - 1] !== "\r")
    .map(({ 0: text, index: start }, at) => ({
      text: text.trim(),
      start,
      end: start + text.length,
      line: at + 1,
      endLine: at + 1,
      block,
      spans: [],
    }));
}

/** Hides code, links and emphasis, so that no sentence ends inside one. */
function masked(source: string, marked: Range[], [start, end]: Range): string {
  let text = "";
  for (const [from, to] of marked) {
    const ending = /[.!?](?=[*_]+$)/.exec(source.slice(from, to))?.[0] ?? "x";
    text += source.slice(start + text.length, from) + ending.padStart(to - from, "x");
  }
  return text + source.slice(start + text.length, end);
}

function lineRanges(source: string, start: number, end: number): Range[] {
  return [...source.slice(start, end).matchAll(/[^\r\n]+/g)].map((match) => [
    start + match.index,
    start + match.index + match[0].length,
  ]);
}

function sentenceRanges(text: string, start: number): Range[] {
  const ends = [...text.matchAll(BOUNDARY)].map((match) => match.index + match[0].length);
  return [0, ...ends].map((from, index) => [start + from, start + (ends[index] ?? text.length)]);
}

/** Splits a rules file into sentences. A file that is not Markdown is split into lines. */
export function sentencesOf(original: string, path: string): Sentence[] {
  const source = original.replace(FRONT_MATTER, (text) => text.replace(/[^\r\n]/g, " "));
  const breaks = [...source.matchAll(/\r\n?|\n/g)].map((match) => match.index);
  const sentences: Sentence[] = [];
  let passed = 0;
  const lineAt = (offset: number) => {
    while ((breaks[passed] ?? offset) < offset) passed++;
    return passed + 1;
  };
  const add = (ranges: Range[], block: Sentence["block"], spans: Sentence["spans"] = []) => {
    for (const [from, to] of ranges) {
      const raw = source.slice(from, to);
      const start = from + (/^[\s>]*/.exec(raw)?.[0].length ?? 0);
      const end = from + raw.trimEnd().length;
      if (start >= end) continue;
      const text = source
        .slice(start, end)
        .replace(/[\r\n][\s>]*/g, " ")
        .replace(/\s+/g, " ");
      const inside = spans.filter((span) => span.start >= start && span.start < end);
      sentences.push({
        text,
        start,
        end,
        line: lineAt(start),
        endLine: lineAt(end),
        block,
        spans: inside,
      });
    }
  };
  if (!MARKDOWN.test(path)) {
    add(lineRanges(source, 0, source.length), { start: 0, kind: "row" });
    return sentences;
  }
  for (const { kind, range, above, html, language, spans, marked } of blocksOf(source)) {
    const [start, end] = range;
    if (kind === "code") {
      const lines = lineRanges(source, start, end);
      const code = lines.filter((line) => !/^[\s>]*(```|~~~)/.test(source.slice(...line)));
      const ignored = html?.includes("stillholds-ignore") ?? false;
      add(code, { start, kind, language, above, ignored });
    } else if (kind === "definition") {
      add([range], { start, kind: "row" }, spans);
    } else if (ROWS.test(source.slice(start, end))) {
      add(lineRanges(source, start, end), { start, kind: "row", above }, spans);
    } else {
      const ranges = sentenceRanges(masked(source, marked, range), start);
      add(ranges, { start, kind: "prose", above }, spans);
    }
  }
  return sentences;
}
