import { createHash, type Hash } from "node:crypto";
import type { Node } from "web-tree-sitter";
import type { Files, Origin } from "../files.ts";
import { cachePer, remember } from "../memo.ts";
import { decodeLines, hasConflictMarkers } from "../text.ts";
import { type Syntax, syntaxOf } from "./languages.ts";
import { parserFor } from "./parser.ts";
import { isComment, tokensOf } from "./tokens.ts";

export interface Outline {
  /** By dotted name. Overloads and other definitions that share a name count as one symbol. */
  symbols: Map<string, { digest: string; broken: boolean }>;
  /** Some part of the file did not parse, so a symbol may be hidden. */
  broken: boolean;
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

/** Parses a source file. Throws if its language is not one of the five. */
export async function parseOutline(path: string, bytes: Buffer): Promise<Outline> {
  const syntax = syntaxOf(path);
  if (!syntax) throw new Error(`${path} is not TypeScript, JavaScript, Python, Go or Rust`);
  const source = decodeLines(bytes);
  const tree = (await parserFor(syntax.grammar)).parse(source);
  if (!tree) throw new Error(`${path} could not be parsed`);
  try {
    const broken = tree.rootNode.hasError;
    if (broken && hasConflictMarkers(source))
      throw new Error(`${path} holds merge-conflict markers`);
    const found = new Map<string, { hash: Hash; broken: boolean }>();
    const pending = [{ node: tree.rootNode, prefix: "" }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { node, prefix } = next;
      const names = syntax.names(node);
      for (const name of names) {
        const symbol = remember(found, prefix + name, () => ({
          hash: createHash("sha256").update("stillholds.v1\nsymbol\n"),
          broken: false,
        }));
        for (const part of extent(node, syntax)) {
          symbol.hash.update(JSON.stringify(tokensOf(part, syntax, source)));
          symbol.broken ||= part.hasError;
        }
      }
      if (syntax.opaque.has(node.type)) continue;
      const scope = names[0] ?? syntax.scope?.(node);
      const inner = scope ? `${prefix}${scope}.` : prefix;
      for (const child of node.namedChildren.toReversed()) {
        if (child) pending.push({ node: child, prefix: inner });
      }
    }
    const symbols: Outline["symbols"] = new Map();
    for (const [name, symbol] of found) {
      symbols.set(name, { digest: `sha256:${symbol.hash.digest("hex")}`, broken: symbol.broken });
    }
    return { symbols, broken };
  } finally {
    tree.delete();
  }
}

const outlines = cachePer<Promise<(Outline & { origin: Origin }) | undefined>>();

/** The symbols of a file, parsed once for all the claims on it. */
export function outlineOf(files: Files, path: string, pin?: Origin) {
  return outlines(files, `${!pin || pin.untracked} ${path}`, async () => {
    const file = await files.read(path, pin);
    return file && { ...(await parseOutline(path, file.bytes)), origin: file.origin };
  });
}

/** The full names that a name could mean: itself, or else members that are called so. */
export function namesMatching({ symbols }: Outline, given: string): string[] {
  const name = given.replaceAll("::", ".");
  if (symbols.has(name)) return [name];
  return [...symbols.keys()].filter((each) => each.endsWith(`.${name}`));
}
