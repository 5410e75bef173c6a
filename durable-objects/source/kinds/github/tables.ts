import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Branch, Doubt } from "./order.ts";

/** A branch as version 0.1 stored it. The last run ends at the head. */
export interface Runs {
  runs: { to: string; at: number | null; polled?: boolean }[];
  doubt: { cause: Doubt; until: number } | null;
}

declare module "../../tables.ts" {
  interface Watch {
    branch?: Branch | Runs;
    /** When the head was last known to be the head. */
    confirmedAt?: number;
    polled?: { commit: string; etag: string } | undefined;
    /** Outlives a rename, which the name in the settings does not. */
    repositoryId?: number | undefined;
  }
}

/** The latest pushes, and comparisons made through GitHub's API. */
export const diffs = sqliteTable("diffs", {
  id: integer("id").primaryKey(),
  before: text("before").notNull(),
  after: text("after").notNull(),
  paths: text("paths", { mode: "json" }).$type<string[]>().notNull(),
  complete: integer("complete", { mode: "boolean" }).notNull(),
  pushedAt: integer("pushed_at"),
  /** GitHub's id for the delivery, if it sent one. Null for a comparison. */
  delivery: text("delivery"),
});
