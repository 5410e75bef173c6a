import type { Caller } from "#core/access.ts";
import { pageFlaw } from "#core/backup-page.ts";
import type { Link } from "#core/chain.ts";
import { KEPT_MS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type {
  BackupPage,
  LineageRestoreAnswer,
  LineageRestoreInput,
} from "#core/schemas/backup.ts";
import type { Job } from "#platform/object/host.ts";
import { chainHead, pendingEvents } from "#platform/object/outbox.ts";
import { inserter, nextId, scalar, selecter } from "#platform/object/statements.ts";
import { emptyGraph } from "../cleanup/remove.ts";
import type { LineageContext } from "../context.ts";
import {
  leapGenerations,
  leapRevisions,
  raiseFloorAboveFacts,
  raiseGenerationFloor,
} from "../facts/generation-floor.ts";
import { suspectOwnFacts } from "../facts/store-fact.ts";
import { fault } from "../health/fault.ts";
import { ensureLineage, exists, newEpoch, updateState } from "../state.ts";
import { missedEventsOf, setMissedEvents } from "./missed-events.ts";
import { recordLoader } from "./records.ts";
import { stagedPages } from "./tables.ts";

type Start = NonNullable<BackupPage["start"]>;

const insertPage = inserter(stagedPages);
const selectPage = selecter(stagedPages, "where id = ?");

const refuse = (why: string) => new Refusal("cannot_restore", `${why} Nothing was changed.`);

/** Takes one page of an export. The last one replaces the lineage, in one transaction. */
export async function restorePage(
  context: LineageContext,
  { page, withoutHistory = false }: LineageRestoreInput,
  caller: Caller,
): Promise<LineageRestoreAnswer> {
  if (page.lineage !== context.name)
    throw refuse(`The export is of ${page.lineage}, and can only be restored under that name.`);
  const start = page.start ?? stagedStart(context);
  // History is asked at the first page, to refuse early, and at the last, since retention may have
  // dropped events meanwhile.
  const asks = start !== undefined && (page.start !== undefined || page.next === null);
  const known = asks ? await placeInHistory(context, start) : undefined;
  if (known?.whole === false && !withoutHistory) {
    throw new Refusal(
      "history_incomplete",
      `History does not hold what ${context.name} did after this export, so used onceKeys could be ` +
        "allowed again. Take a newer export, or accept that with withoutHistory (--without-history).",
    );
  }
  return context.transact(caller, () => {
    stage(context, page);
    if (page.next !== null) return { restored: false };
    if (!start || !known || start.hash !== stagedStart(context)?.hash)
      throw refuse("Another restore began meanwhile.");
    return { restored: true, epoch: replace(context, start, known) };
  });
}

/** Drops the pages of a restore whose last page never came. */
export const abandonedRestoreJob: Job<LineageContext> = {
  name: "abandoned-restore",
  dueAt: (context) =>
    scalar(
      context,
      "select at + ? from staged_pages order by id desc limit 1",
      KEPT_MS.abandonedRestore,
    ),
  run: (context) => void context.sql.exec("delete from staged_pages"),
};

function stagedStart(context: LineageContext): Start | undefined {
  const [first] = context.stored ? selectPage(context, 1) : [];
  const page: BackupPage | undefined = first && JSON.parse(first.page);
  return page?.start;
}

function stage(context: LineageContext, page: BackupPage): void {
  context.createStore();
  if (page.start) context.sql.exec("delete from staged_pages");
  const id = nextId(context, stagedPages);
  const flaw = pageFlaw(page, selectPage(context, id - 1)[0]);
  if (flaw) throw refuse(`Page ${id} ${flaw}.`);
  insertPage(context, { id, at: context.now, next: page.next, page: JSON.stringify(page) });
  // Only the alarm clears the pages of a restore that is given up.
  context.wakeSoon();
}

/** Whether history continues from the export without a gap, and where it ends. */
async function placeInHistory(context: LineageContext, { seq, hash }: Link) {
  const { history } = context.ports;
  const { events, checkpoint } = await history.read(context, Math.max(0, seq - 1), 1);
  const place = checkpoint ?? events[0];
  return { whole: place?.seq === seq && place.hash === hash, end: await history.head(context) };
}

/** Lets a store that was lost continue D1's chain. Otherwise it would diverge, and replay all history. */
function joinChain(context: LineageContext, end: Link): void {
  if (pendingEvents(context) > 0 || chainHead(context).seq >= end.seq) return;
  context.sql.exec("update stream set shipped_seq = ?, shipped_hash = ?", end.seq, end.hash);
  context.forget();
}

function replace(
  context: LineageContext,
  start: Start,
  { whole, end }: { whole: boolean; end: Link },
): string {
  const wasBehind = chainHead(context).seq < end.seq || missedEventsOf(context) !== undefined;
  const lacksRequests = !start.hasRequests && (wasBehind || !exists(context));
  joinChain(context, end);
  raiseFloorAboveFacts(context);
  raiseGenerationFloor(context, start.generationFloor);
  emptyGraph(context);
  const load = recordLoader(context, whole);
  const pages = nextId(context, stagedPages);
  for (let id = 1; id < pages; id++) {
    for (const row of selectPage(context, id)) {
      const { records }: BackupPage = JSON.parse(row.page);
      try {
        for (const record of records) load(record);
      } catch (error) {
        if (!String(error).includes("SQLITE_CONSTRAINT")) throw error;
        throw refuse(`Page ${id} repeats a record, or names one that the export lacks.`);
      }
    }
  }
  context.sql.exec("delete from staged_pages");
  // A store that was lost may have given out numbers whose events never reached D1.
  if (!whole || wasBehind) {
    leapGenerations(context);
    leapRevisions(context);
  }

  ensureLineage(context);
  const epoch = newEpoch(context);
  const height = scalar(context, "select max(height) from revisions") ?? 0;
  updateState(context, { epoch, height, settings: start.settings });
  suspectOwnFacts(context, "The lineage was restored, and may have missed a change.");
  setMissedEvents(context, {
    after: whole && !lacksRequests ? start.seq : 0,
    requestsOnlyUntil: whole ? start.seq : 0,
    until: Math.max(end.seq, chainHead(context).seq),
    gap: whole ? "none" : "accepted",
  });
  const from = { at: start.at, seq: start.seq, hash: start.hash };
  // Retention looks events up by this subject, to see that a deletion was undone.
  context.record(
    "lineage.restored",
    { epoch, from, withoutHistory: !whole },
    { subject: `lineage/${context.name}` },
  );
  fault(context, "restored", `It was restored from an export of ${start.at}.`);
  return epoch;
}
