import type { Nodes, PhrasingContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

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
  spans: { kind: "code" | "link"; value: string; start: number }[];
}

const FRONT_MATTER = /^---\r?\n[\w-]+:[\s\S]*?\n---(?=\r?\n|$)/;
export const FRONT_MATTER_LANGUAGE = "front matter";
const BOUNDARY = /(?<!\b(?:e\.g|i\.e|etc|vs|cf|approx|incl))[.!?]["')\]”’]*\s+|[。！？]\s*/gi;
const LEAD_CHARS = 300;
const MARKDOWN = /(\.(md|mdc|mdx|markdown)|rules|goosehints)$/i;

const startOf = (node: Nodes) => node.position?.start.offset ?? 0;
const endOf = (node: Nodes) => node.position?.end.offset ?? 0;

function* descendants(root: Nodes): Generator<Nodes> {
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield node;
    if ("children" in node) for (const child of node.children.toReversed()) pending.push(child);
  }
}

/** Every block of a document, with the node before it and the text that introduces it. */
function* blocksOf(root: Nodes, source: string) {
  const textOf = (node: Nodes) => source.slice(startOf(node), endOf(node));
  const headings: string[] = [];
  const pending: { node: Nodes; before?: Nodes; leads: string[] }[] = [{ node: root, leads: [] }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, before } = next;
    const introduced =
      before?.type === "paragraph" && node.type !== "paragraph" && node.type !== "heading";
    const leads = introduced
      ? [textOf(before).slice(-LEAD_CHARS), ...next.leads.slice(0, 4)]
      : next.leads;
    if (node.type === "heading") headings.length = node.depth - 1;
    yield { node, before, above: [...leads, ...headings.filter(Boolean).toReversed()] };
    if (node.type === "heading") headings.push(textOf(node));
    else if (node.type !== "paragraph" && "children" in node) {
      const children: Nodes[] = node.children;
      for (const [index, child] of [...children.entries()].toReversed()) {
        pending.push({ node: child, before: children[index - 1], leads });
      }
    }
  }
}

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
function masked(source: string, children: PhrasingContent[], start: number, end: number): string {
  let text = "";
  for (const child of children) {
    if (child.type === "text" || child.type === "break") continue;
    const raw = source.slice(startOf(child), endOf(child));
    const ending = /[.!?](?=[*_]+$)/.exec(raw)?.[0] ?? "x";
    text += source.slice(start + text.length, startOf(child)) + ending.padStart(raw.length, "x");
  }
  return text + source.slice(start + text.length, end);
}

function lineRanges(source: string, start: number, end: number): [number, number][] {
  return [...source.slice(start, end).matchAll(/[^\r\n]+/g)].map((match) => [
    start + match.index,
    start + match.index + match[0].length,
  ]);
}

function sentenceRanges(text: string, start: number): [number, number][] {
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
  const add = (
    ranges: [number, number][],
    block: Sentence["block"],
    spans: Sentence["spans"] = [],
  ) => {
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
  for (const { node, before, above } of blocksOf(fromMarkdown(source), source)) {
    if (node.type === "code") {
      const lines = lineRanges(source, startOf(node), endOf(node));
      const code = lines.filter((range) => !/^[\s>]*(```|~~~)/.test(source.slice(...range)));
      const ignored = before?.type === "html" && before.value.includes("stillholds-ignore");
      add(code, {
        start: startOf(node),
        kind: "code",
        language: node.lang ?? undefined,
        above,
        ignored,
      });
    } else if (node.type === "definition") {
      const start = startOf(node);
      add([[start, endOf(node)]], { start, kind: "row" }, [
        { kind: "link", value: node.url, start },
      ]);
    } else if (node.type === "paragraph" || node.type === "heading") {
      const [first, last] = [node.children[0], node.children.at(-1)];
      if (!first || !last) continue;
      const [start, end] = [startOf(first), endOf(last)];
      const spans = [...descendants(node)].flatMap((each): Sentence["spans"] => {
        if (each.type === "inlineCode")
          return [{ kind: "code", value: each.value, start: startOf(each) }];
        return each.type === "link" || each.type === "image"
          ? [{ kind: "link", value: each.url, start: startOf(each) }]
          : [];
      });
      // Tables are not part of CommonMark, and come as a paragraph. So does a list of imports.
      const raw = source.slice(start, end);
      if (/^[\s>]*\|?\s*:?-+:?\s*\|[\s|:-]*$|^@\S+\s*$/m.test(raw)) {
        add(lineRanges(source, start, end), { start, kind: "row", above }, spans);
      } else {
        add(
          sentenceRanges(masked(source, node.children, start, end), start),
          { start, kind: "prose", above },
          spans,
        );
      }
    }
  }
  return sentences;
}
