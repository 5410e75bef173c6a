import { type LockFormat, splitName, underBothNames } from "./format.ts";

const unquote = (text: string) => text.trim().replace(/^"|"$/g, "");

/** Yarn 1 has a format of its own and later versions write YAML. Both have this shape. */
export const yarn: LockFormat = {
  parse(text) {
    const entries: { names: string[]; real?: string; fields: Map<string, string> }[] = [];
    const required: string[] = [];
    let section = "";
    for (const [index, line] of text.split("\n").entries()) {
      if (/^\s*(#|$)/.test(line)) continue;
      const malformed = new Error(`line ${index + 1} is incomplete`);
      if (line.split('"').length % 2 === 0) throw malformed;
      // YAML writes a very long key as `? key`, and its first field after `: `.
      if (/^[^\s:]/.test(line)) {
        const header = /^\? (.*)$|^(.*):\s*$/.exec(line);
        if (!header) throw malformed;
        const ranges = (header[1] ?? header[2] ?? "").split(",").map(unquote);
        const names = new Set(ranges.map((range) => splitName(range)[0]));
        const real = ranges.map((range) => /@npm:(@?[^@]+)@/.exec(range)?.[1]).find(Boolean);
        entries.push({ names: [...names], real, fields: new Map() });
        continue;
      }
      const [, indent = "", key = "", value = ""] =
        /^([\s:]+)("[^"]*"|[^\s:]+):?(.*)$/.exec(line) ?? [];
      if (indent.length <= 2) {
        section = unquote(key);
        entries.at(-1)?.fields.set(section, unquote(value));
      } else if (section === "dependencies") {
        required.push(unquote(key));
      }
    }
    const berry = entries[0]?.names[0] === "__metadata";
    if (entries.length === 0) throw new Error("it lists no packages");
    const packages = entries.slice(berry ? 1 : 0).flatMap(({ names, real, fields }) => {
      const version = fields.get("version");
      if (!version) throw new Error(`${names[0]} has no version`);
      const local = version === "0.0.0-use.local";
      return names.flatMap((name) =>
        underBothNames({ name, version: local ? undefined : version }, real),
      );
    });
    const whole =
      !berry || (text.includes("@workspace:.") && entries.at(-1)?.fields.has("linkType"));
    return { packages, required, doubt: whole ? undefined : "its last entries are missing" };
  },
};
