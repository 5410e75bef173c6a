import type { LineageContext } from "../context.ts";

/** The graph, and all that names a row of it. Children come before the rows that they refer to. */
const GRAPH_TABLES = [
  "leases",
  "publications",
  "fact_edges",
  "revision_edges",
  "payloads",
  "contents",
  "revisions",
  "causes",
  "fact_values",
  "fact_versions",
  "facts",
  "source_links",
  "seen_events",
  "sweeps",
];

/** The chain, and what stops an old onceKey, pin or revision number from counting again. */
const LASTING_TABLES = ["schema_version", "stream", "outbox", "once_keys", "artifacts", "remains"];

function empty(context: LineageContext, tables: string[]): void {
  for (const table of tables) context.sql.exec(`delete from "${table}"`);
  context.holds.clear();
  context.forget();
}

export function emptyGraph(context: LineageContext): void {
  empty(context, GRAPH_TABLES);
}

/** Tables are found by asking SQLite, so that one added later cannot outlive a deletion unnoticed. */
export function emptyStore(context: LineageContext): void {
  const others = context.sql
    .exec<{ name: string }>("select name from sqlite_master where type = 'table'")
    .toArray()
    .map(({ name }) => name)
    .filter((name) => !/^(_|sqlite_)/.test(name) && !LASTING_TABLES.includes(name));
  empty(context, [...new Set([...GRAPH_TABLES, ...others])]);
}
