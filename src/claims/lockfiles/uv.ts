import { fieldsOf, itemsOf } from "../text.ts";
import { type LockFormat, textOf, withRevision } from "./format.ts";
import { packageTables } from "./toml.ts";

export const uv: LockFormat = {
  python: true,
  parse(text) {
    const { tables, packages } = packageTables(text);
    if (packages.length === 0) throw new Error("it lists no packages");
    const sources = tables.map((table) => fieldsOf(table.source));
    const required = tables
      .flatMap((table) => [
        table.dependencies,
        ...Object.values(fieldsOf(table["optional-dependencies"])),
        ...Object.values(fieldsOf(table["dev-dependencies"])),
      ])
      .flatMap(itemsOf)
      .flatMap((dependency) => textOf(fieldsOf(dependency).name) ?? []);
    const hasProject = sources.some((source) => source.editable ?? source.virtual);
    return {
      packages: packages.map((each, index) =>
        withRevision(each, textOf(sources[index]?.git)?.split("#")[1]),
      ),
      required,
      doubt: hasProject ? undefined : "the project itself is not listed",
    };
  },
};
