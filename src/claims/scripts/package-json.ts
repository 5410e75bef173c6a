import { decodeLines, fieldsOf } from "../text.ts";
import type { Scripts } from "./definitions.ts";

export function parseManifest(path: string, bytes: Buffer): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(decodeLines(bytes)));
  } catch {
    throw new Error(`${path} is not valid JSON`);
  }
}

export function packageScripts(path: string, bytes: Buffer): Scripts {
  const scripts = Object.entries(fieldsOf(parseManifest(path, bytes).scripts));
  const names = scripts.flatMap(([name, command]) => (typeof command === "string" ? name : []));
  return { names: new Set(names), doubt: () => undefined };
}
