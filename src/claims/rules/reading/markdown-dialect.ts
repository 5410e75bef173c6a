// Where an agent reads Markdown otherwise than CommonMark does.
import {
  type BlockContext,
  type BlockParser,
  type InlineParser,
  type Line,
  type NodeSpec,
  parser,
} from "@lezer/markdown";

const BRACKETS = /^\[([^[\]`]|\[[^[\]`]*\](?!\())*\](?!\()/;
const BRACKET_CHARS = 200;

/** The parser takes any `[id]` for a link, which would undo the one in `[app/[id]/page.tsx](…)`. */
const innerBrackets: InlineParser = {
  name: "InnerBrackets",
  before: "Link",
  parse(inline, next, at) {
    const found = next === "[".charCodeAt(0) && BRACKETS.exec(inline.slice(at, at + BRACKET_CHARS));
    return found && inline.hasOpenLink ? at + found[0].length : -1;
  },
};

/** `<key_rules>` is not HTML but text, and stored claims quote it as part of their sentence. */
const PROMPT_TAG = /^([ \t>*+\d.)-]*)<(?=\/?[a-z][a-z\d-]*_)/gim;
/** A tag that has its line to itself. What follows those that this leaves out is no rule. */
const LONE_TAG =
  /^<(?!(script|style|pre|textarea)[\s>]|[\w-]*example)\/?[a-z][\w-]*(\s([^<>`"']|"[^"]*"|'[^']*')*|\/)?>\s*$/i;
const EXAMPLE_TAG = /^<((?=[a-z-]*example)[a-z-]+)(\s[^<>]*)?>\s*$/i;
const PROSE_TAG = /^<(p|div|center|h\d|a|td|(rule|instruction|guideline)s?)[\s>]/i;
/** A command starts in lower case or with a variable. It has no inline code, link or full stop. */
const SENTENCE = /^(?![A-Z_]+=)[^a-z$.]|`|\]\(|\w[.:!?] *(\n|$)/;
const CODE_INDENT = 4;

/** The lines that are indented under a tag. They would be code otherwise. */
const tagged: NodeSpec = {
  name: "Tagged",
  block: true,
  composite(_, line, indent) {
    const column = line.baseIndent + indent;
    if (line.indent < column && line.next >= 0) return false;
    line.moveBaseColumn(column);
    return true;
  },
};

/** In CommonMark `<rules>` hides the lines below it. An agent reads them, so it hides only its own. */
const loneTag: BlockParser = {
  name: "LoneTag",
  before: "HTMLBlock",
  parse(block, line) {
    const { text, pos } = line;
    if (!LONE_TAG.test(text.slice(pos))) return false;
    const [margin = ""] = /^[ \t]*(?=\S)/.exec(block.peekLine().slice(line.basePos)) ?? [];
    const indent = margin.replaceAll("\t", " ".repeat(CODE_INDENT)).length;
    if (indent >= CODE_INDENT) block.startComposite(tagged.name, pos, indent);
    block.addElement(block.elt("HTMLBlock", block.lineStart + pos, block.lineStart + text.length));
    block.nextLine();
    return true;
  },
};

const markdown = parser.configure({
  defineNodes: [tagged],
  parseBlock: [loneTag],
  parseInline: [innerBrackets],
});

/** An `<example>` hides all up to its end tag, and no more. With none, it ends at a blank line as HTML does. */
function examplesIn(source: string): BlockParser {
  function endOf({ lineStart }: BlockContext, { text, pos }: Line): number | undefined {
    const [, name] = EXAMPLE_TAG.exec(text.slice(pos)) ?? [];
    if (!name) return undefined;
    const next = new RegExp(`<${name}[\\s>]|(</${name}>)(?!\`)`, "gi");
    next.lastIndex = lineStart + text.length;
    return next.exec(source)?.[1] ? next.lastIndex : undefined;
  }
  return {
    name: "Example",
    before: "HTMLBlock",
    endLeaf: (block, line) => endOf(block, line) !== undefined,
    parse(block, line) {
      const end = endOf(block, line);
      if (end === undefined) return false;
      block.addElement(block.elt("HTMLBlock", block.lineStart + line.pos, end));
      while (block.lineStart < end && block.nextLine());
      return true;
    },
  };
}

/** The tree of a text whose lines end in `\n`. Its offsets are those of the text. */
export function parseMarkdown(source: string) {
  const withExamples = markdown.configure({ parseBlock: [examplesIn(source)] });
  return withExamples.parse(source.replace(PROMPT_TAG, "$1(")).topNode;
}

export type Node = ReturnType<typeof parseMarkdown>;

/** What is indented under a tag is code after all if it reads as no sentence: `npm test` under `<commands>`. */
export function isCodeUnderTag({ name, parent, from, to }: Node, source: string): boolean {
  if (name !== "Paragraph" || parent?.name !== tagged.name) return false;
  return !PROSE_TAG.test(source.slice(parent.from, from)) && !SENTENCE.test(source.slice(from, to));
}
