// Where an agent reads Markdown otherwise than CommonMark does.
import { type BlockParser, type InlineParser, type NodeSpec, parser } from "@lezer/markdown";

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
  /^<(?!(script|style|pre|textarea)[\s>]|[\w-]*example)\/?[a-z][\w-]*(\s[^<>`]*|\/)?>\s*$/i;
/** From an `<example>` that has its line to itself, to the tag that ends it. */
const EXAMPLE =
  /^ *<((?=[a-z-]*example)[a-z-]+)( [^<>\n]*)?> *\n(?:(?!<[a-z-]*example).)*?<\/\1>/gims;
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
    const [margin = ""] = /^[\s>]*(?=[^\s>])/.exec(block.peekLine()) ?? [];
    const indent = margin.replaceAll("\t", " ".repeat(CODE_INDENT)).length - line.baseIndent;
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

/** The tree of a text whose lines end in `\n`. Its offsets are those of the text. */
export function parseMarkdown(source: string) {
  const withoutExamples = source.replace(EXAMPLE, (example) => example.replace(/[^\n]/g, " "));
  return markdown.parse(withoutExamples.replace(PROMPT_TAG, "$1(")).topNode;
}
