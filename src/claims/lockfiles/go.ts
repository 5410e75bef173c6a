import type { LockFormat } from "./format.ts";

/** Each directive as its words. Inside `require ( … )` the keyword is put back in front. */
function directivesOf(text: string): string[][] {
  const directives: string[][] = [];
  let block: string | undefined;
  for (const line of text.split("\n")) {
    const words = line.replace(/\/\/.*/, "").match(/=>|[()]|[^\s()"`]+/g) ?? [];
    if (words[0] === ")") block = undefined;
    else if (words[1] === "(") block = words[2] === ")" ? undefined : words[0];
    else if (words.length > 0) directives.push(block ? [block, ...words] : [...words]);
  }
  if (block) throw new Error(`its ${block} block is never closed`);
  return directives;
}

/** go.mod fixes the versions itself. go.sum also lists some that are not used. */
export const go: LockFormat = {
  parse(text) {
    const directives = directivesOf(text);
    const all = (keyword: string) =>
      directives.filter(([first]) => first === keyword).map((words) => words.slice(1));
    if (all("module").length === 0) throw new Error("it names no module");
    const replacements = new Map(
      all("replace").map((words) => {
        const arrow = words.indexOf("=>");
        return [words.slice(0, arrow).join(" "), words.slice(arrow + 1)];
      }),
    );
    const packages = all("require").map(([name = "", required = ""]) => {
      if (!/^v\d+\.\d+\.\d/.test(required)) throw new Error(`${name} has no whole version`);
      const [other, version] = replacements.get(`${name} ${required}`) ??
        replacements.get(name) ?? [name, required];
      // A replacement by a folder has no version.
      return { name, version: version && (other === name ? version : `${other}@${version}`) };
    });
    return { packages };
  },
};
