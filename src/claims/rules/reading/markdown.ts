import { decodeString } from "micromark-util-decode-string";
import { isCodeUnderTag, type Node, parseMarkdown } from "./markdown-dialect.ts";

export type Range = [start: number, end: number];

/** Inline code, or the target of a link. */
export interface Span {
  kind: "code" | "link";
  value: string;
  start: number;
}

/** A block of a Markdown file that holds text of its own. */
export interface Block {
  /** A paragraph and a heading are both `text`. A `definition` gives a reference link its target. */
  kind: "text" | "code" | "definition";
  /** Without a heading's marks. */
  range: Range;
  /** What introduces it, nearest first: the lines that its list hangs from, then its headings. */
  above: string[];
  /** The HTML just before it, such as a comment. */
  html?: string;
  language?: string;
  spans: Span[];
  /** Its outermost code, links, tags and emphasis. */
  marked: Range[];
}

const LEAD_CHARS = 300;
const CONTAINER = /^(Document|Blockquote|BulletList|OrderedList|ListItem|Tagged)$/;
const HTML = /^(HTML|Comment|ProcessingInstruction)Block$/;
const HEADING = /Heading(\d)$/;
const MARKED =
  /^(InlineCode|Link|Image|Autolink|(Strong)?Emphasis|HTMLTag|Comment|ProcessingInstruction)$/;

function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

const targetOf = (written: string) => decodeString(written.replace(/^<(.*)>$/s, "$1"));

/** The spans of a paragraph or a heading, and what is marked in it. */
function inlineOf(block: Node, source: string): Pick<Block, "spans" | "marked"> {
  const spans: Span[] = [];
  const marked: Range[] = [];
  const pending = childrenOf(block).reverse();
  for (let node = pending.pop(); node; node = pending.pop()) {
    const { name, from: start, to } = node;
    if (!MARKED.test(name)) continue;
    const children = childrenOf(node);
    const url = children.find((child) => child.name === "URL");
    const written = url ? source.slice(url.from, url.to) : "";
    // Brackets with no target or label after them are plain text.
    const isPlain = /^(Link|Image)$/.test(name) && !url && children.at(-1)?.name !== "LinkLabel";
    if (!isPlain && start >= (marked.at(-1)?.[1] ?? 0)) marked.push([start, to]);
    if (name === "InlineCode") {
      const code = source.slice(children[0]?.to, children.at(-1)?.from).replace(/\n[\s>]*/g, "\n");
      spans.push({ kind: "code", value: code.trim(), start });
    } else if (name === "Autolink") {
      spans.push({
        kind: "link",
        value: written.includes(":") ? written : `mailto:${written}`,
        start,
      });
    } else if (url) spans.push({ kind: "link", value: targetOf(written), start });
    if (name !== "Image") for (const child of children.reverse()) pending.push(child);
  }
  return { spans, marked };
}

function withoutMarks(heading: Node, source: string): Range {
  const marks = heading.getChildren("HeaderMark");
  const opening = heading.name.startsWith("ATX") ? marks.shift() : undefined;
  const [from, to] = [opening?.to ?? heading.from, marks[0]?.from ?? heading.to];
  const text = source.slice(from, to);
  return [to - text.trimStart().length, from + text.replace(/\n[\s>]*$/, "").trimEnd().length];
}

/** The blocks of a Markdown file, in order. */
export function* blocksOf(original: string): Generator<Block> {
  // The parser knows one line ending, and the offsets must stay as they are.
  const source = original.replaceAll("\r\n", " \n").replaceAll("\r", "\n");
  const textOf = ({ from, to }: Node) => source.slice(from, to).trimEnd();
  const headings: string[] = [];
  const pending: { node: Node; before?: Node; leads: string[] }[] = [
    { node: parseMarkdown(source), leads: [] },
  ];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, before } = next;
    const name = isCodeUnderTag(node, source) ? "CodeBlock" : node.name;
    const depth = Number(HEADING.exec(name)?.[1] ?? 0);
    const isText = name === "Paragraph" || depth > 0;
    const leads =
      before?.name === "Paragraph" && !isText
        ? [textOf(before).slice(-LEAD_CHARS), ...next.leads.slice(0, 4)]
        : next.leads;
    if (CONTAINER.test(name)) {
      const children = childrenOf(node).filter((child) => !child.name.endsWith("Mark"));
      for (const [index, child] of [...children.entries()].reverse())
        pending.push({ node: child, before: children[index - 1], leads });
      continue;
    }
    if (depth > 0) headings.length = depth - 1;
    const above = [...leads, ...headings.filter(Boolean).reverse()];
    if (depth > 0) headings.push(textOf(node));
    const range: Range = depth > 0 ? withoutMarks(node, source) : [node.from, node.to];
    const block = { range, above, spans: [], marked: [] };
    if (isText) yield { ...block, kind: "text", ...inlineOf(node, source) };
    else if (name === "FencedCode" || name === "CodeBlock") {
      const info = node.getChild("CodeInfo");
      const html = before && HTML.test(before.name) ? textOf(before) : undefined;
      yield {
        ...block,
        kind: "code",
        html,
        language: info ? textOf(info).split(/\s/)[0] : undefined,
      };
    } else if (name === "LinkReference") {
      const url = node.getChild("URL");
      const value = url ? targetOf(textOf(url)) : "";
      yield { ...block, kind: "definition", spans: [{ kind: "link", value, start: node.from }] };
    }
  }
}
