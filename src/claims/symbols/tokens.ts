// Stored pins rest on these rules. See `Method` in declarations.ts before changing one.
import type { Node } from "web-tree-sitter";
import type { Syntax } from "./languages.ts";

const CLOSERS = new Set([")", "]", "}", ">"]);
/** Nodes in which a last comma changes the meaning. */
const COMMA_MATTERS = new Set(["subscript", "token_tree", "token_tree_pattern", "tuple_pattern"]);
const LOOP_HEADS = new Set(["for_statement", "for_clause"]);
const TEXTUAL = /string|template_literal|format_specifier|interpolation|regex/;

/** What stands for a node in place of its own tokens, if anything does. */
export type Rewrite = (node: Node) => (Node | string)[] | undefined;

export const isComment = (node: Node) => /comment$|^line_continuation$/.test(node.type);
const partsOf = (node: Node) => node.children.filter((child) => child !== null);

/** Whether a child is there for layout only: what a formatter adds, drops or swaps. */
function isLayout(parent: Node, children: Node[], index: number, syntax: Syntax): boolean {
  const type = children[index]?.type;
  if (type === ",") {
    if (parent.type === "object_type" || parent.type === "interface_body") return true;
    const next = children[index + 1];
    const hole = [",", "["].includes(children[index - 1]?.type ?? "");
    const last = next ? CLOSERS.has(next.type) : true;
    return last && !hole && !COMMA_MATTERS.has(parent.type);
  }
  if (type === "empty_statement") return parent.type === "statement_block";
  if (type === ";" || type === "\n") return syntax.looseSemicolons && !LOOP_HEADS.has(parent.type);
  return parent.type === "string" && (type === '"' || type === "'");
}

function leafText({ type, text }: Node): string {
  return /^string_(start|end)$/.test(type) ? text.replaceAll("'", '"') : text;
}

/** A node that a formatter may wrap around its one child, or take away. */
function unwrapped(node: Node, children: Node[]): Node | undefined {
  // A union that is spread over lines gets a leading bar.
  if (/^(union|intersection)_type$/.test(node.type) && children.length === 2) return children[1];
  const [, only] = children.length === 3 ? children : [];
  // The tree already says what parentheses group. In `(a?.b).c` they also end the short circuit.
  if (/^parenthesized_(expression|type)$/.test(node.type)) {
    const chained = /^(member|call|subscript|non_null)_expression$/.test(node.parent?.type ?? "");
    return chained && node.text.includes("?.") ? undefined : only;
  }
  const loneParameter = node.type === "formal_parameters" && only?.childCount === 1;
  return loneParameter && node.parent?.type === "arrow_function" ? partsOf(only)[0] : undefined;
}

/** An element's children, with the text between them as JSX renders it, however it is wrapped. */
function jsxParts(node: Node, source: string): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let text = "";
  let at = node.startIndex;
  for (const child of partsOf(node).filter(({ type }) => type !== "jsx_text")) {
    const lines = source.slice(at, child.startIndex).split(/\s*\n\s*/);
    text += lines.filter(Boolean).join(" ");
    at = child.endIndex;
    if (/^\{["'] ["']\}$/.test(child.text)) text += " ";
    else if (child.type !== "jsx_expression" || !child.namedChildren.every(isComment)) {
      parts.push(`=${text}`, child);
      text = "";
    }
  }
  return ["(jsx_element", ...parts, ")"];
}

/** A node's children that matter, and the text between them that the grammar gives no node. */
function meaningfulParts(node: Node, syntax: Syntax, source: string): (Node | string)[] {
  if (node.type === "jsx_element") return jsxParts(node, source);
  const all = partsOf(node);
  const children = all.filter((child) => !isComment(child));
  const inner = unwrapped(node, children);
  if (inner) return [inner];
  const textual = TEXTUAL.test(node.type) && node.type !== "concatenated_string";
  const parts: (Node | string)[] = [`(${node.type}`];
  let at = node.startIndex;
  const gapTo = (end: number) => {
    const gap = textual ? source.slice(at, end) : source.slice(at, end).replace(/\\\n|\s/g, "");
    if (gap) parts.push(`=${gap}`);
  };
  let index = 0;
  for (const child of all) {
    gapTo(child.startIndex);
    at = child.endIndex;
    if (!isComment(child) && !isLayout(node, children, index++, syntax)) parts.push(child);
  }
  gapTo(node.endIndex);
  return [...parts, ")"];
}

/**
 * A node as its structure and tokens. The structure stands in for what layout means, such as
 * Python's indentation, so comments and whitespace can go.
 */
export function tokensOf(root: Node, syntax: Syntax, source: string, rewrite?: Rewrite): string[] {
  const tokens: string[] = [];
  const pending: (Node | string)[] = [root];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (typeof node === "string") {
      tokens.push(node);
      continue;
    }
    const parts =
      rewrite?.(node) ??
      (node.childCount === 0 ? [`=${leafText(node)}`] : meaningfulParts(node, syntax, source));
    for (const part of parts.reverse()) pending.push(part);
  }
  return tokens;
}
