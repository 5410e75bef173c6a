import type { Node, Parser } from "web-tree-sitter";
import type { Declarations, Method } from "./declarations.ts";
import { rewriterFor } from "./formatters.ts";
import type { Syntax } from "./languages.ts";
import { parserFor } from "./parser.ts";
import { isComment, tokensOf } from "./tokens.ts";

/** A part that is parsed again may hold another. Without a bound, the time would be quadratic. */
const REPARSE_LEVELS = 6;

function withTree<T>(parser: Parser, source: string, use: (root: Node) => T): T {
  const tree = parser.parse(source);
  if (!tree) throw new Error("the code could not be parsed");
  try {
    return use(tree.rootNode);
  } finally {
    tree.delete();
  }
}

/** A definition with what belongs to it: `export`, decorators, attributes. */
function extent(node: Node, syntax: Syntax): Node[] {
  let outer = node;
  while (outer.parent && syntax.wrappers.has(outer.parent.type)) {
    // In `const a = 1, b = 2` each is the other's neighbour.
    const shared =
      outer.type === "variable_declarator" &&
      outer.parent.children.some((each) => each?.type === ",");
    if (shared) break;
    outer = outer.parent;
  }
  const nodes = [outer];
  for (let before = outer.previousSibling; before; before = before.previousSibling) {
    if (syntax.prefixes.has(before.type)) nodes.unshift(before);
    else if (!isComment(before)) break;
  }
  return nodes;
}

export async function readDeclarations(
  source: string,
  syntax: Syntax,
  method: Method,
): Promise<Declarations> {
  const parser = await parserFor(syntax.grammar);
  function tokenize(node: Node, text: string, level = 0): string[] {
    const reparse = (part: string) =>
      level < REPARSE_LEVELS
        ? withTree(parser, part, (root) =>
            root.hasError ? undefined : tokenize(root, part, level + 1),
          )
        : undefined;
    const rewrite = method === 1 ? undefined : rewriterFor(syntax.grammar, reparse);
    return tokensOf(node, syntax, text, rewrite);
  }
  return withTree(parser, source, (root) => {
    const found: Declarations["found"] = [];
    const pending = [{ node: root, prefix: "" }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { node, prefix } = next;
      const names = syntax.names(node);
      for (const name of names) {
        for (const part of extent(node, syntax)) {
          found.push({
            name: prefix + name,
            tokens: tokenize(part, source),
            broken: part.hasError,
          });
        }
      }
      if (syntax.opaque.has(node.type)) continue;
      const scope = names[0] ?? syntax.scope?.(node);
      const inner = scope ? `${prefix}${scope}.` : prefix;
      for (const child of node.namedChildren.toReversed()) {
        if (child) pending.push({ node: child, prefix: inner });
      }
    }
    return { found, broken: root.hasError };
  });
}

/** The source without the top-level statements that hold an error. */
export async function soundStatements(source: string, syntax: Syntax): Promise<string> {
  return withTree(await parserFor(syntax.grammar), source, (root) =>
    (root.isError ? [] : root.children)
      .flatMap((statement) => (statement && !statement.hasError ? statement.text : []))
      .join("\n"),
  );
}
