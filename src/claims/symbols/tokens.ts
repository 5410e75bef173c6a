import type { Node } from "web-tree-sitter";
import type { Syntax } from "./languages.ts";

const CLOSERS = new Set([")", "]", "}", ">"]);
/** Nodes in which a last comma changes the meaning. */
const COMMA_MATTERS = new Set(["subscript", "token_tree", "token_tree_pattern", "tuple_pattern"]);
const LOOP_HEADS = new Set(["for_statement", "for_clause"]);
const TEXTUAL = /string|template_literal|format_specifier|regex/;

export const isComment = (node: Node) => /comment$|^line_continuation$/.test(node.type);
const partsOf = (node: Node) => node.children.filter((child) => child !== null);

/** Whether a child is there for layout only: what a formatter adds, drops or swaps. */
function isLayout(parent: Node, children: Node[], index: number, syntax: Syntax): boolean {
  const type = children[index]?.type;
  if (type === ",") {
    const next = children[index + 1];
    const hole = [",", "["].includes(children[index - 1]?.type ?? "");
    const last = next ? CLOSERS.has(next.type) : true;
    return last && !hole && !COMMA_MATTERS.has(parent.type);
  }
  if (type === ";" || type === "\n") return syntax.looseSemicolons && !LOOP_HEADS.has(parent.type);
  if (type === "jsx_text") return /^\s*\n\s*$/.test(children[index]?.text ?? "");
  return parent.type === "string" && (type === '"' || type === "'");
}

function leafText(node: Node): string {
  if (node.type === "jsx_text")
    return node.text.replace(/^\s*\n\s*|\s*\n\s*$/g, "").replace(/\s*\n\s*/g, " ");
  return /^string_(start|end)$/.test(node.type) ? node.text.replaceAll("'", '"') : node.text;
}

/**
 * A node as its structure and tokens. The structure stands in for what layout means, such as
 * Python's indentation, so comments and whitespace can go.
 */
export function tokensOf(root: Node, syntax: Syntax, source: string): string[] {
  const tokens: string[] = [];
  const pending: (Node | string)[] = [root];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (typeof node === "string") {
      tokens.push(node);
      continue;
    }
    if (node.childCount === 0) {
      tokens.push(`=${leafText(node)}`);
      continue;
    }
    const children = partsOf(node).filter((child) => !isComment(child));
    const parts: (Node | string)[] = [];
    let at = node.startIndex;
    for (const [index, child] of children.entries()) {
      // Some grammars give a string's escapes a node, and the text between them none.
      const between = TEXTUAL.test(node.type) && node.type !== "concatenated_string";
      if (between && child.startIndex > at) parts.push(`=${source.slice(at, child.startIndex)}`);
      at = child.endIndex;
      if (!isLayout(node, children, index, syntax)) parts.push(child);
    }
    if (TEXTUAL.test(node.type) && at < node.endIndex)
      parts.push(`=${source.slice(at, node.endIndex)}`);
    // The tree already says what parentheses group, and formatters add them to wrap lines.
    if (
      node.type === "parenthesized_expression" &&
      children.length === 3 &&
      !/\?\./.test(node.text)
    ) {
      pending.push(...children.slice(1, 2));
      continue;
    }
    tokens.push(`(${node.type}`);
    pending.push(")");
    for (const part of parts.reverse()) pending.push(part);
  }
  return tokens;
}
