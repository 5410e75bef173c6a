import { parse } from "smol-toml";
import { fieldsOf, itemsOf } from "../text.ts";
import { type Locked, textOf } from "./format.ts";

/** The `[[package]]` tables that uv, Poetry and Cargo all use, or those under another name. */
export function packageTables(text: string, table = "package") {
  const document = parse(text, { integersAsBigInt: "asNeeded" });
  const tables = itemsOf(document[table]).map(fieldsOf);
  const packages = tables.map((table): Locked => {
    const name = textOf(table.name);
    if (!name) throw new Error("a package has no name");
    return { name, version: textOf(table.version) };
  });
  return { document, tables, packages };
}
