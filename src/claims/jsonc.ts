import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { LIMITS } from "#core/limits.ts";

/**
 * Parses JSON that may have comments and trailing commas, as tsconfig.json and bun.lock do. A whole
 * number that a double cannot hold becomes a bigint.
 */
export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (!root || errors[0]) {
    const line = text.slice(0, errors[0]?.offset).split("\n").length;
    throw new Error(`it is not valid JSON at line ${line}`);
  }
  function convert({ type, children = [], value, offset, length }: Node, depth: number): unknown {
    if (depth > LIMITS.nestingLevels) throw new Error("it is nested too deeply");
    const inner = (node: Node) => convert(node, depth + 1);
    if (type === "array") return children.map(inner);
    if (type === "object") {
      return Object.fromEntries(children.map((property) => property.children?.map(inner) ?? []));
    }
    const unsafe = type === "number" && !Number.isSafeInteger(value);
    const digits = unsafe ? text.slice(offset, offset + length) : "";
    return /^-?\d+$/.test(digits) ? BigInt(digits) : value;
  }
  return convert(root, 0);
}
