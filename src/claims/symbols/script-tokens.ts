import type { Node } from "@babel/types";
import { isRecord } from "../text.ts";

/** Fields that say where or how a node was written, and not what it means. */
const LAYOUT = new Set(["start", "end", "loc", "range", "extra", "shorthand", "comments"]);

const isNode = (value: unknown): value is Node => isRecord(value) && typeof value.type === "string";

export const childrenOf = (node: Node): Node[] => Object.values(node).flat().filter(isNode);

/** An element's children, with the text between them as JSX renders it, however it is wrapped. */
function jsxChildren(children: Node[]): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let text = "";
  for (const child of children) {
    const inner = child.type === "JSXExpressionContainer" ? child.expression : undefined;
    if (child.type === "JSXText") {
      const lines = child.value.replace(/[ \t]+/g, " ").split(/ ?\n ?/);
      text += lines.filter(Boolean).join(" ");
    } else if (inner?.type === "StringLiteral" && inner.value === " ") {
      text += " ";
    } else if (inner?.type !== "JSXEmptyExpression") {
      parts.push(text, child);
      text = "";
    }
  }
  return [...parts, text];
}

/** Takes off a type's parentheses, and the leading bar of a union that is spread over lines. */
function unwrapped(node: Node): Node {
  if (node.type === "TSParenthesizedType") return unwrapped(node.typeAnnotation);
  const joins = node.type === "TSUnionType" || node.type === "TSIntersectionType";
  const [only, other] = joins ? node.types : [];
  return only && !other ? unwrapped(only) : node;
}

/** A node in the one form that stands for all the ways in which a formatter may write it. */
function plainForm(node: Node): unknown {
  if (node.type === "JSXElement" || node.type === "JSXFragment") {
    return { ...node, children: jsxChildren(node.children) };
  }
  if (node.type === "BlockStatement" || node.type === "TSModuleBlock") {
    return { ...node, body: node.body.filter(({ type }) => type !== "EmptyStatement") };
  }
  const quoted = "key" in node && node.key.type === "StringLiteral" ? node.key : undefined;
  if (!quoted || ("computed" in node && node.computed)) return node;
  return { ...node, key: { type: "Identifier", name: quoted.value } };
}

/**
 * A node as its structure and values. A field that is unset is left out, so that a parser which
 * learns new syntax gives the same tokens for code that does not use it.
 */
export function scriptTokens(root: Node): string[] {
  const tokens: string[] = [];
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const next = pending.pop();
    const value = isNode(next) ? plainForm(unwrapped(next)) : next;
    if (Array.isArray(value)) {
      tokens.push(`[${value.length}`);
      for (const item of value.toReversed()) pending.push(item);
    } else if (isRecord(value)) {
      const isSet = (field: unknown) => (Array.isArray(field) ? field.length > 0 : Boolean(field));
      const names = Object.keys(value).filter((name) => !LAYOUT.has(name) && isSet(value[name]));
      tokens.push(`{${names.sort().join()}`);
      for (const name of names.toReversed()) pending.push(value[name]);
    } else {
      tokens.push(`=${value}`);
    }
  }
  return tokens;
}
