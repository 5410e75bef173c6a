import { fieldsOf } from "../text.ts";
import { type LockFormat, textOf, withRevision } from "./format.ts";
import { packageTables } from "./toml.ts";

export const poetry: LockFormat = {
  python: true,
  parse(text) {
    const { document, tables, packages } = packageTables(text);
    const whole = "content-hash" in fieldsOf(document.metadata);
    if (packages.length === 0 && !whole) throw new Error("it lists no packages");
    return {
      packages: packages.map((each, index) =>
        withRevision(each, textOf(fieldsOf(tables[index]?.source).resolved_reference)),
      ),
      doubt: whole ? undefined : "it does not end with [metadata]",
    };
  },
};
