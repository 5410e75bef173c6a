// What Black, Ruff and rustfmt change without changing the meaning, beyond the rules of tokens.ts.
import type { Node } from "web-tree-sitter";
import { isComment, type Rewrite } from "./tokens.ts";

/** The tokens of a piece of code parsed by itself, or nothing if it does not parse. */
type Reparse = (code: string) => string[] | undefined;

const partsOf = (node: Node) =>
  node.children.filter((child) => child !== null).filter((child) => !isComment(child));
const without = (node: Node, ...types: string[]) =>
  partsOf(node).filter(({ type }) => !types.includes(type));
const group = (type: string, parts: (Node | string)[]) => [`(${type}`, ...parts, ")"];

/** A plain string, or several side by side, as its prefix and text. An f-string has none. */
function pythonText(node: Node): string | undefined {
  const pieces = node.type === "string" ? [node] : partsOf(node);
  const texts: string[] = [];
  const prefixes = new Set<string>();
  for (const piece of pieces) {
    const [start, end] = [piece.firstChild?.text ?? "", piece.lastChild?.text ?? ""];
    const prefix = start.toLowerCase().replace(/[u"']/g, "");
    if (/[ft]/.test(prefix)) return undefined;
    const text = piece.text.slice(start.length, -end.length);
    const plain = (whole: string, char: string) =>
      char === "\n" ? "" : /["']/.test(char) ? char : whole;
    texts.push(prefix.includes("r") ? text : text.replace(/\\(.)/gs, plain));
    prefixes.add(prefix);
  }
  // Joining "\1" and "2" would make another escape.
  const joinable = texts.slice(0, -1).every((text) => !/\\\d{1,2}$/.test(text));
  return prefixes.size === 1 && joinable ? `${[...prefixes]}"${texts.join("")}` : undefined;
}

function python(node: Node, reparse: Reparse): ReturnType<Rewrite> {
  switch (node.type) {
    // The grammar gives `Box[int]` one shape as a type, and another once it is in parentheses.
    case "type":
      return reparse(`(${node.text}\n)`);
    case "subscript": {
      const several = node.childrenForFieldName("subscript").length > 1;
      return several ? group("subscript", without(node, ",")) : undefined;
    }
    case "tuple":
    case "expression_list":
    case "tuple_pattern":
    case "pattern_list": {
      const items = without(node, "(", ")", ",");
      const bracketed = items.length === 1 && !partsOf(node).some(({ type }) => type === ",");
      return bracketed ? items : group("tuple", items);
    }
    case "import_from_statement":
    case "with_clause":
      return group(node.type, without(node, "(", ")", ","));
    case "argument_list": {
      const noBases = node.parent?.type === "class_definition" && partsOf(node).length === 2;
      return noBases ? [] : undefined;
    }
    case "integer":
    case "float":
      return [
        `=${node.text
          .toLowerCase()
          .replace("e+", "e")
          .replace(/^\./, "0.")
          .replace(/\.(?!\d)/, ".0")}`,
      ];
    case "string":
    case "concatenated_string": {
      const text = pythonText(node);
      if (text === undefined) return undefined;
      // A string that is a statement of its own is a docstring, whose margins a formatter moves.
      if (node.parent?.type !== "expression_statement") return [`=${text}`];
      return [
        `=${text
          .slice(text.indexOf('"') + 1)
          .split("\n")
          .map((line) => line.trim())
          .join("\n")
          .trim()}`,
      ];
    }
    default:
      return undefined;
  }
}

/** The expression of a statement that has no semicolon, or whose semicolon changes nothing. */
function bareExpression(statement: Node): Node | undefined {
  if (statement.type !== "expression_statement") return statement;
  const [expression, semicolon] = partsOf(statement);
  const leaves = /^(return|break|continue)_expression$/.test(expression?.type ?? "");
  return !semicolon || leaves ? expression : undefined;
}

function rust(node: Node, reparse: Reparse): ReturnType<Rewrite> {
  switch (node.type) {
    case "block": {
      if (!/^(closure_expression|match_arm)$/.test(node.parent?.type ?? "")) return undefined;
      const [only, other] = without(node, "{", "}");
      const expression = only && !other ? bareExpression(only) : undefined;
      return expression && [expression];
    }
    case "expression_statement": {
      const expression = bareExpression(node);
      return expression && [expression];
    }
    case "or_pattern":
      return partsOf(node).length === 2 ? without(node, "|") : undefined;
    // `(T,)` is a tuple, and `(T)` is not.
    case "tuple_type":
      return without(node, "(", ")", ",").length === 1
        ? group(node.type, partsOf(node))
        : undefined;
    case "string_literal":
      return [`=${node.text.replace(/\\\n[ \t\n]*|(\\.)/g, "$1")}`];
    // Where a macro's arguments are expressions, rustfmt formats them as it does any others.
    case "token_tree":
      return node.parent?.type === "macro_invocation"
        ? reparse(`const _: _ = [${node.text.slice(1, -1)}\n];`)
        : undefined;
    default:
      return undefined;
  }
}

export function rewriterFor(grammar: string, reparse: Reparse): Rewrite | undefined {
  if (grammar === "python") return (node) => python(node, reparse);
  return grammar === "rust" ? (node) => rust(node, reparse) : undefined;
}
