import { fieldsOf } from "../text.ts";
import { type LockFormat, textOf, withRevision } from "./format.ts";
import { packageTables } from "./toml.ts";

/** The standard lockfile of PEP 751. */
export const pylock: LockFormat = {
  python: true,
  parse(text) {
    const { document, tables, packages } = packageTables(text, "packages");
    if (!document["lock-version"] || !document.packages) throw new Error("it lists no packages");
    const hasSource = ["wheels", "sdist", "vcs", "directory", "archive"].some(
      (field) => tables.at(-1)?.[field],
    );
    return {
      packages: packages.map((each, index) => {
        const commit = textOf(fieldsOf(tables[index]?.vcs)["commit-id"]);
        return each.version ? withRevision(each, commit) : { ...each, version: commit };
      }),
      doubt: hasSource || tables.length === 0 ? undefined : "its last package has no files",
    };
  },
};
