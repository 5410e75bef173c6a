import { createHash, type Hash } from "node:crypto";
import type { Files, Origin } from "../files.ts";
import { cachePer, remember } from "../memo.ts";
import { decodeLines, hasConflictMarkers } from "../text.ts";
import { type Declarations, type Method, NEWEST_METHOD } from "./declarations.ts";
import { isScript, syntaxOf } from "./languages.ts";

export interface Outline {
  /** By dotted name. Overloads and other definitions that share a name count as one symbol. */
  symbols: Map<string, { digest: string; broken: boolean }>;
  /** Some part of the file did not parse, so a symbol may be hidden. */
  broken: boolean;
}

async function declarationsOf(path: string, source: string, method: Method): Promise<Declarations> {
  const syntax = syntaxOf(path);
  if (!syntax) throw new Error(`${path} is not TypeScript, JavaScript, Python, Go or Rust`);
  if (method === 1 || !isScript(path)) {
    return (await import("./tree-sitter.ts")).readDeclarations(source, syntax, method);
  }
  const { readScript } = await import("./script.ts");
  const whole = readScript(path, source);
  if (whole) return whole;
  // Babel gives up at most errors. Tree-sitter goes on, and so can tell which statements are sound.
  const sound = await (await import("./tree-sitter.ts")).soundStatements(source, syntax);
  return { found: readScript(path, sound)?.found ?? [], broken: true };
}

/** Parses a source file. Throws if its language is not one of the five. */
export async function parseOutline(
  path: string,
  bytes: Buffer,
  method: Method = NEWEST_METHOD,
): Promise<Outline> {
  const source = decodeLines(bytes);
  const { found, broken } = await declarationsOf(path, source, method);
  if (broken && hasConflictMarkers(source)) throw new Error(`${path} holds merge-conflict markers`);
  const hashes = new Map<string, { hash: Hash; broken: boolean }>();
  for (const { name, tokens, broken } of found) {
    const symbol = remember(hashes, name, () => ({
      hash: createHash("sha256").update("stillholds.v1\nsymbol\n"),
      broken: false,
    }));
    symbol.hash.update(JSON.stringify(tokens));
    symbol.broken ||= broken;
  }
  const symbols: Outline["symbols"] = new Map();
  for (const [name, symbol] of hashes) {
    symbols.set(name, { digest: `sha256:${symbol.hash.digest("hex")}`, broken: symbol.broken });
  }
  return { symbols, broken };
}

type FileOutline = Outline & { origin: Origin };
const outlines = cachePer<Promise<FileOutline | undefined>>();

/** The symbols of a file, parsed once for all the claims on it. */
export function outlineOf(
  files: Files,
  path: string,
  pin?: Origin,
  method: Method = NEWEST_METHOD,
): Promise<FileOutline | undefined> {
  return outlines(files, `${method} ${!pin || pin.untracked} ${path}`, async () => {
    const file = await files.read(path, pin);
    return file && { ...(await parseOutline(path, file.bytes, method)), origin: file.origin };
  });
}

/** The full names that a name could mean: itself, or else members that are called so. */
export function namesMatching({ symbols }: Outline, given: string): string[] {
  const name = given.replaceAll("::", ".");
  if (symbols.has(name)) return [name];
  return [...symbols.keys()].filter((each) => each.endsWith(`.${name}`));
}
