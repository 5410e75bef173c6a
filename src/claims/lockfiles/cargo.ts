import { itemsOf } from "../text.ts";
import { type LockFormat, textOf, withRevision } from "./format.ts";
import { packageTables } from "./toml.ts";

export const cargo: LockFormat = {
  parse(text) {
    const { tables, packages } = packageTables(text);
    if (packages.length === 0) throw new Error("it lists no packages");
    return {
      packages: packages.map((each, index) =>
        withRevision(each, textOf(tables[index]?.source)?.split("#")[1]),
      ),
      required: tables
        .flatMap((table) => itemsOf(table.dependencies))
        .flatMap((dependency) => textOf(dependency)?.split(" ")[0] ?? []),
      doubt: tables.some((table) => !table.source) ? undefined : "the crate itself is not listed",
    };
  },
};
