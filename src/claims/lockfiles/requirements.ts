import type { Locked, LockFormat } from "./format.ts";

const REQUIREMENT = /^([a-z0-9][\w.-]*)\s*(?:\[[^\]]*\]\s*)?($|[=<>!~@;(].*|--.*)/i;

export const requirements: LockFormat = {
  python: true,
  parse(text) {
    if (text.trim() === "") throw new Error("it is empty");
    const lines = text
      .replace(/(^|\s)#(?!egg=).*$/gm, "")
      .replace(/\\[ \t]*\n(?=[\s\S]*\S)/g, " ")
      .split("\n");
    const packages: Locked[] = [];
    const includes: string[] = [];
    for (const line of lines.map((each) => each.trim())) {
      if (/(\\|[=<>.[,])$/.test(line) && /^\w/.test(line) && !line.includes("/")) {
        throw new Error(`it breaks off at "${line.slice(0, 40)}"`);
      }
      const include = /^(?:-r\s*|--requirement[\s=]+)(\S+)/.exec(line)?.[1];
      const egg = /#egg=([\w.-]+)/.exec(line)?.[1];
      const [, name, rest = ""] = REQUIREMENT.exec(line) ?? [];
      if (include) includes.push(include);
      else if (name) packages.push({ name, version: exactVersion(rest) });
      else if (egg) packages.push({ name: egg });
    }
    return { packages, includes };
  },
};

function exactVersion(rest: string): string | undefined {
  const [specifiers = ""] = rest.split(/;|\s--/);
  const clauses = specifiers.replace(/[()\s]/g, "").split(",");
  return clauses.map((clause) => /^===?([^*=]+)$/.exec(clause)?.[1]).find(Boolean);
}
