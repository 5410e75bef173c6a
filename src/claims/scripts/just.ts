import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Files } from "../files.ts";
import { type Include, readIncluded, type Scripts, textOf } from "./definitions.ts";

/** just itself ignores the letter case. These are the spellings in use. */
export const JUSTFILES = ["justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile"];

export const isJustfile = (path: string): boolean => /((^|\/|\.)justfile|\.just)$/i.test(path);

const QUOTED =
  /'''[\s\S]*?'''|"""[\s\S]*?"""|```[\s\S]*?```|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|`[^`]*`/;
const PIECE = new RegExp(`${QUOTED.source}|#.*|\\\\\\n|[^'"\`#\\\\\\n]+|[\\s\\S]`, "y");

/** The lines that start at the margin, without comments. A recipe's body is indented. */
function statementsOf(path: string, text: string): { plain: string; quoted: string[] }[] {
  const statements = [];
  for (let at = 0; at < text.length; ) {
    if (/\s/.test(text.charAt(at))) {
      at = text.indexOf("\n", at) + 1 || text.length;
      continue;
    }
    const statement = { plain: "", quoted: [] as string[] };
    while (at < text.length && text[at] !== "\n") {
      PIECE.lastIndex = at;
      const piece = PIECE.exec(text)?.[0] ?? " ";
      at += piece.length;
      if (/^['"`]$/.test(piece)) throw new Error(`${path} has a quote that is never closed`);
      if (/^['"`]/.test(piece)) statement.quoted.push(piece.slice(1, -1));
      else if (!/^[#\\]/.test(piece)) statement.plain += piece;
    }
    statements.push(statement);
  }
  return statements;
}

function parseJustfile(path: string, bytes: Buffer) {
  const recipes: string[] = [];
  const includes: (Include & { module?: string })[] = [];
  let fallback = false;
  for (const { plain, quoted } of statementsOf(path, textOf(path, bytes))) {
    const line = plain.replace(/^(\[[^\]]*\]\s*)+/, "").trim();
    const [, recipe] =
      /^alias\s+([\w-]+)\s*:=/.exec(line) ??
      /^@?([A-Za-z_][\w-]*)(?:\s[^:]*)?:(?!=)/.exec(line) ??
      [];
    const [, keyword, mark, module] = /^(import|mod)(\?)?(?:\s+([\w-]+))?$/.exec(line) ?? [];
    const [name = ""] = quoted.slice(-1);
    if (recipe) recipes.push(recipe);
    else if (keyword === "import") includes.push({ name, optional: !!mark });
    else if (module) includes.push({ name, optional: !!mark, module });
    fallback ||= /^set\s+fallback(\s*:=\s*true)?$/.test(line);
  }
  return { recipes, includes, fallback };
}

/** Where just looks for a module: at its path if that is a file, and else by convention. */
function placesOfModule(module: string, given: string): string[] {
  const inside = ["mod.just", ...JUSTFILES].map((name) => `${given || module}/${name}`);
  if (!given) return [`${module}.just`, ...inside];
  return isJustfile(given) ? [given] : [...inside, given];
}

/** Recipes and aliases. One in a module is `module::recipe`, and the module's name counts too. */
export async function justRecipes(path: string, bytes: Buffer, files?: Files): Promise<Scripts> {
  const queue = [{ path, bytes, prefix: "" }];
  const names = new Set<string>();
  const doubts: { prefix: string; why: string }[] = [];
  for (const { path, bytes, prefix } of queue) {
    const { recipes, includes, fallback } = parseJustfile(path, bytes);
    for (const recipe of recipes) names.add(prefix + recipe);
    if (fallback) doubts.push({ prefix, why: "it falls back to a justfile further up" });
    for (const { name, optional, module } of includes) {
      const inner = module ? `${prefix}${module}::` : prefix;
      let file: { path: string; bytes: Buffer } | undefined;
      for (const place of module ? placesOfModule(module, name) : [name]) {
        if (file || !place || queue.length >= CLAIM_LIMITS.includedFiles) break;
        [file] = await readIncluded(posix.dirname(path), place, files);
      }
      if (module && (file || !optional)) names.add(prefix + module);
      if (file) queue.push({ ...file, prefix: inner });
      else if (!optional) doubts.push({ prefix: inner, why: `it includes ${name || module}` });
    }
  }
  return { names, doubt: (name) => doubts.find(({ prefix }) => name.startsWith(prefix))?.why };
}
