import { parse } from "smol-toml";
import { fieldsOf, itemsOf } from "../text.ts";
import { type Locked, textOf } from "./format.ts";

/** The `[[package]]` tables that uv, Poetry and Cargo all use. */
export function packageTables(text: string) {
  const document = parse(text, { integersAsBigInt: "asNeeded" });
  const tables = itemsOf(document.package).map(fieldsOf);
  const packages = tables.map((table): Locked => {
    const name = textOf(table.name);
    if (!name) throw new Error("a package has no name");
    return { name, version: textOf(table.version) };
  });
  return { document, tables, packages };
}

/** The commit of a git source, which can move while the version stays. */
export function withRevision(locked: Locked, revision: string | undefined): Locked {
  return locked.version && revision
    ? { ...locked, version: `${locked.version}#${revision}` }
    : locked;
}
