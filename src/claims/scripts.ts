import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Files } from "./files.ts";
import { decodeLines, fieldsOf, hasConflictMarkers } from "./text.ts";

/** In the order that make tries them. */
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export function parseManifest(path: string, bytes: Buffer): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(decodeLines(bytes)));
  } catch {
    throw new Error(`${path} is not valid JSON`);
  }
}

/** Reads a makefile as text. Running make, even with -n, would run the code in it. */
function parseMakefile(path: string, bytes: Buffer) {
  const text = decodeLines(bytes);
  if (hasConflictMarkers(text)) throw new Error(`${path} holds merge-conflict markers`);
  const targets: string[] = [];
  const includes: { name: string; optional: boolean }[] = [];
  const values: string[] = [];
  let defining = false;
  for (const whole of text.replace(/\\\n/g, " ").split("\n")) {
    const line = whole.replace(/(?<!\\)#.*/, "").trim();
    if (defining || /^((export|override)\s+)*define\s/.test(line)) {
      defining = line !== "endef";
      values.push(line);
      continue;
    }
    if (whole.startsWith("\t")) continue;
    const [, optional, names] = /^(-|s)?include\s+(.+)/.exec(line) ?? [];
    for (const name of names?.split(/\s+/) ?? []) includes.push({ name, optional: !!optional });
    // `a: b` and `a:: b` are rules. `a := b` and `a: B = c` set variables.
    const [, heads, rest = ""] = /^([^:=]+)::?(?![:=])(.*)/.exec(line) ?? [];
    if (heads && !/^[^;]*=/.test(rest.replace(/\$[({][^)}]*[)}]/g, ""))) {
      targets.push(...heads.replace(/&$/, "").trim().split(/\s+/));
    } else {
      values.push(line);
    }
  }
  return { targets, includes, values };
}

/** Whether a package.json has a script, or a makefile a target. Throws if it cannot be told. */
export async function definesScript(path: string, bytes: Buffer, name: string, files?: Files) {
  if (posix.extname(path) === ".json") {
    return typeof fieldsOf(parseManifest(path, bytes).scripts)[name] === "string";
  }
  const queue = [parseMakefile(path, bytes)];
  const seen = new Set([path]);
  let doubt: string | undefined;
  for (const { targets, includes } of queue) {
    if (targets.includes(name)) return true;
    for (const include of includes) {
      const other = posix.join(posix.dirname(path), include.name);
      if (seen.has(other)) continue;
      const outside = include.name.startsWith("/") || other.startsWith("..");
      const readable = !outside && seen.add(other).size <= CLAIM_LIMITS.includedFiles;
      const matches = readable ? ((await files?.find(other))?.paths ?? []) : [];
      for (const match of matches.slice(0, CLAIM_LIMITS.includedFiles)) {
        const file = await files?.read(match);
        if (file) queue.push(parseMakefile(match, file.bytes));
      }
      if (matches.length === 0 && !include.optional) doubt = `it includes ${include.name}`;
    }
  }
  const computed = queue.some(({ targets, values }) =>
    [...targets, ...values].some((text) => /^\$|\$[({]eval/.test(text)),
  );
  const mentioned = queue.some(({ values }) =>
    values
      .join(" ")
      .split(/[\s=,:()]+/)
      .includes(name),
  );
  if (computed && mentioned) doubt = "some of its targets come from variables";
  if (doubt) throw new Error(`${path} does not spell out the target ${name}, but ${doubt}`);
  return false;
}
