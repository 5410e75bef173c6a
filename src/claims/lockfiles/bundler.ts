import { type Locked, type LockFormat, withRevision } from "./format.ts";

export const bundler: LockFormat = {
  parse(text) {
    const packages: Locked[] = [];
    const sections = new Set<string>();
    let [section, revision] = ["", ""];
    for (const line of text.split("\n").map((each) => each.trimEnd())) {
      if (/^\S/.test(line)) {
        [section, revision] = [line, ""];
        sections.add(section);
      }
      revision = /^ {2}revision: (\w+)/.exec(line)?.[1] ?? revision;
      // A gem has four spaces, and what it needs has six. After a dash comes the platform.
      const [, name, version] = /^ {4}(\S+) \(([^)-]+)(?:-[^)]*)?\)$/.exec(line) ?? [];
      if (name && section !== "CHECKSUMS") packages.push(withRevision({ name, version }, revision));
    }
    if (!["GEM", "GIT", "PATH"].some((name) => sections.has(name)))
      throw new Error("it lists no gems");
    return { packages, doubt: sections.has("DEPENDENCIES") ? undefined : "it has no DEPENDENCIES" };
  },
};
