import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Files } from "../files.ts";
import { type Include, readIncluded, type Scripts, textOf } from "./definitions.ts";

/** In the order that make tries them. */
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** Reads a makefile as text. Running make, even with -n, would run the code in it. */
function parseMakefile(path: string, bytes: Buffer) {
  const targets: string[] = [];
  const includes: Include[] = [];
  const values: string[] = [];
  let defining = false;
  /** Whether the rule for a bare `%` hands its target to a program, as Sphinx's does. */
  let forwards = false;
  for (const whole of textOf(path, bytes).replace(/\\\n/g, " ").split("\n")) {
    const line = whole.replace(/(?<!\\)#.*/, "").trim();
    if (defining || /^((export|override)\s+)*define\s/.test(line)) {
      defining = line !== "endef";
      values.push(line);
      continue;
    }
    if (whole.startsWith("\t")) {
      forwards ||= targets.at(-1) === "%" && /^(?![@-]*(echo|printf|:)\s).*\$\(?[@*]/.test(line);
      continue;
    }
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
  return { targets, includes, values, forwards };
}

function fitsPattern(target: string, name: string): boolean {
  const [start = "", end] = target.split("%");
  return end !== undefined && name.startsWith(start) && name.slice(start.length).endsWith(end);
}

export async function makeTargets(path: string, bytes: Buffer, files?: Files): Promise<Scripts> {
  const parts = [parseMakefile(path, bytes)];
  const seen = new Set<string>();
  let unread: string | undefined;
  for (const { includes } of parts) {
    for (const { name, optional } of includes) {
      if (seen.has(name)) continue;
      const within = seen.add(name).size <= CLAIM_LIMITS.includedFiles;
      const found = within ? await readIncluded(posix.dirname(path), name, files) : [];
      for (const file of found) parts.push(parseMakefile(file.path, file.bytes));
      if (found.length === 0 && !optional) unread = `it includes ${name}`;
    }
  }
  const targets = parts.flatMap((part) => part.targets);
  const values = parts.flatMap((part) => part.values);
  const computed = [...targets, ...values].some((text) => /^\$|\$[({]eval/.test(text));
  const mentioned = new Set(values.join(" ").split(/[\s=,:()]+/));
  const forwards = parts.some((part) => part.forwards);
  // A bare `%` that forwards nothing is there to swallow arguments, and would excuse every name.
  const ruleFor = (name: string) =>
    targets.find((target) => (forwards || target !== "%") && fitsPattern(target, name));
  return {
    names: new Set(targets),
    ruleFor,
    doubt(name) {
      if (computed && mentioned.has(name)) return "some of its targets come from variables";
      const rule = ruleFor(name);
      return rule ? `its rule ${rule} may make it` : unread;
    },
  };
}
