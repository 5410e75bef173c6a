import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Language, Parser } from "web-tree-sitter";
import { once, remember } from "../memo.ts";

const start = once(() => Parser.init());
const parsers = new Map<string, Promise<Parser>>();

/** The build ships the grammars beside itself. From source, they are in their own packages. */
function grammarPath(grammar: string): string {
  const file = `tree-sitter-${grammar}.wasm`;
  const shipped = fileURLToPath(new URL(`grammars/${file}`, import.meta.url));
  if (existsSync(shipped)) return shipped;
  const owner = grammar === "tsx" ? "typescript" : grammar;
  return createRequire(import.meta.url).resolve(`tree-sitter-${owner}/${file}`);
}

export function parserFor(grammar: string): Promise<Parser> {
  return remember(parsers, grammar, async () => {
    await start();
    return new Parser().setLanguage(await Language.load(grammarPath(grammar)));
  });
}
