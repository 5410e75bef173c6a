import { layout } from "#migrations/lineage/index.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";

/**
 * Empties these tables in turn, but stops after `limit` rows.
 *
 * @returns How much of the limit is left. Unless that is 0, the tables are empty.
 */
export function dropRows(context: LineageContext, tables: string[], limit: number): number {
  let left = limit;
  for (const table of tables) {
    const key = layout.find(({ name }) => name === table)?.key.join();
    const text = `delete from ${table} where (${key}) in (select ${key} from ${table} limit ?)`;
    context.sql.exec(text, left);
    left -= scalar(context, "select changes()") ?? 0;
  }
  return left;
}
