import { SOURCE_LIMITS } from "#core/limits.ts";
import { inserter, nextId, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "../../context.ts";
import type { Diff } from "./push.ts";
import { diffs } from "./tables.ts";

const insertDiff = inserter(diffs);
export const keptDiffs = selecter(diffs, "order by id desc");

/** A list too long to keep is kept as "something changed", which proves nothing. */
export function keepDiff(
  context: SourceContext,
  { before, after, paths, complete }: Diff,
  webhook?: { pushedAt: number | null; delivery: string },
): void {
  const id = nextId(context, diffs);
  const fits = JSON.stringify(paths).length <= SOURCE_LIMITS.keptPathBytes;
  insertDiff(context, {
    id,
    before,
    after,
    paths: fits ? paths : [],
    complete: complete && fits,
    ...webhook,
  });
  context.sql.exec("delete from diffs where id <= ?", id - SOURCE_LIMITS.keptPushes);
}
