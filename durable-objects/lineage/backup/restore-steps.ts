// A restore drops the old graph and loads the export in bounded steps, from the alarm. The lineage's
// row says how far it has come, so a restart loses nothing. Until the last step the lineage is faulted
// and takes no other work: see `requireOpen` in state.ts.

import { BACKUP_PAGE_RECORDS } from "#core/schemas/backup.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar } from "#platform/object/statements.ts";
import { dropRows } from "../cleanup/drop-rows.ts";
import type { LineageContext } from "../context.ts";
import { leapGenerations, leapRevisions } from "../facts/generation-floor.ts";
import { dropFacts, suspectOwnFacts } from "../facts/store-fact.ts";
import { restoringOf, updateState } from "../state.ts";
import type { Restoring } from "../tables.ts";
import { recordLoader } from "./records.ts";
import { stagedPage } from "./staged-pages.ts";
import { keepUsedRequests } from "./used-requests.ts";

/** Dropping these takes about as long as loading a page. */
const STEP_ROWS = 5 * BACKUP_PAGE_RECORDS;

/** What a restore replaces, besides leases and facts. A table comes before those that it refers to. */
const GRAPH_TABLES = [
  "staged_names",
  "publications",
  "fact_edges",
  "revision_edges",
  "payloads",
  "contents",
  "revisions",
  "causes",
  "source_links",
  "seen_events",
  "sweeps",
];

export const restoreJob: Job<LineageContext> = {
  name: "restore",
  dueAt: (context) => (restoringOf(context) ? context.now : null),
  run(context) {
    context.upkeep(() => restoreStep(context));
    if (!restoringOf(context)) for (const tell of context.awaitingRestore.splice(0)) tell();
  },
};

/** Call inside a transaction. One step is the whole of a small restore. */
export function restoreStep(context: LineageContext): void {
  const restoring = restoringOf(context);
  if (!restoring || (restoring.page === 0 && !dropOldGraph(context))) return;
  const id = Math.max(1, restoring.page);
  const page = stagedPage(context, id);
  if (!page) throw new Error(`The store has lost page ${id} of its restore.`);
  const load = recordLoader(context, restoring.wholeHistory);
  for (const record of page.records) load(record);
  const facts = page.records.flatMap((record) => (record.type === "fact" ? record.id : []));
  suspectOwnFacts(context, "The lineage was restored, and may have missed a change.", facts);
  context.sql.exec("delete from staged_pages where id = ?", id);
  if (page.next === null) finish(context, restoring);
  else updateState(context, { restoring: { ...restoring, page: id + 1 } });
}

/** @returns Whether all of it is gone. */
function dropOldGraph(context: LineageContext): boolean {
  const oldest = "select max(id) from (select id from leases order by id limit ?)";
  const lastLease = scalar(context, oldest, BACKUP_PAGE_RECORDS) ?? 0;
  keepUsedRequests(context, lastLease);
  context.sql.exec("delete from leases where id <= ?", lastLease);
  if (scalar(context, "select 1 from leases limit 1") !== null) return false;
  const left = dropFacts(context, dropRows(context, GRAPH_TABLES, STEP_ROWS));
  context.forget();
  return left > 0;
}

function finish(context: LineageContext, { leaps }: Restoring): void {
  if (leaps) {
    leapGenerations(context);
    leapRevisions(context);
  }
  const height = scalar(context, "select max(height) from revisions") ?? 0;
  updateState(context, { height, restoring: null });
  context.forget();
}
