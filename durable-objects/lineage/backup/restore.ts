import type { Caller } from "#core/access.ts";
import type { Link } from "#core/chain.ts";
import { Refusal } from "#core/problem.ts";
import type {
  BackupPage,
  LineageRestoreAnswer,
  LineageRestoreInput,
} from "#core/schemas/backup.ts";
import { chainHead, pendingEvents } from "#platform/object/outbox.ts";
import type { LineageContext } from "../context.ts";
import { raiseFloorAboveFacts, raiseGenerationFloor } from "../facts/generation-floor.ts";
import { fault } from "../health/fault.ts";
import { ensureLineage, exists, newEpoch, restoringOf, stateOf, updateState } from "../state.ts";
import { missedEventsOf, setMissedEvents } from "./missed-events.ts";
import { restoreStep } from "./restore-steps.ts";
import { cannotRestore, stage, stagedPage } from "./staged-pages.ts";

type Start = NonNullable<BackupPage["start"]>;

/** Takes one page of an export. The last one replaces the lineage, and is answered when that is done. */
export async function restorePage(
  context: LineageContext,
  { page, withoutHistory = false }: LineageRestoreInput,
  caller: Caller,
): Promise<LineageRestoreAnswer> {
  if (page.lineage !== context.name)
    throw cannotRestore(
      `The export is of ${page.lineage}, and can only be restored under that name.`,
    );
  if (restoringOf(context)?.lastPage === page.digest) return restored(context);
  // Only the first and the last page need it, and it comes with a whole page to parse.
  const start = page.start ?? (page.next === null ? stagedPage(context, 1)?.start : undefined);
  // History is asked at the first page, to refuse early, and at the last, since retention may have
  // dropped events meanwhile.
  const known = start && (await placeInHistory(context, start));
  if (known?.whole === false && !withoutHistory) {
    throw new Refusal(
      "history_incomplete",
      `History does not hold what ${context.name} did after this export, so used onceKeys could be ` +
        "allowed again. Take a newer export, or accept that with withoutHistory (--without-history).",
    );
  }
  context.transact(caller, () => {
    stage(context, page);
    if (page.next !== null) return;
    if (!start || !known || start.hash !== stagedPage(context, 1)?.start?.hash)
      throw cannotRestore("Another restore began meanwhile.");
    begin(context, start, known, page.digest);
    restoreStep(context);
  });
  return page.next === null ? restored(context) : { restored: false };
}

/** The steps run from the alarm, so that each has its own CPU time and other objects run between them. */
async function restored(context: LineageContext): Promise<LineageRestoreAnswer> {
  const { epoch } = stateOf(context);
  if (restoringOf(context)) {
    context.wakeAt(context.now);
    await new Promise<void>((resolve) => context.awaitingRestore.push(resolve));
  }
  return { restored: true, epoch };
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

/** From here on the restore stands, however many steps and restarts it takes. */
function begin(
  context: LineageContext,
  start: Start,
  { whole, end }: { whole: boolean; end: Link },
  lastPage: string,
): void {
  const wasBehind = chainHead(context).seq < end.seq || missedEventsOf(context) !== undefined;
  const lacksRequests = !start.hasRequests && (wasBehind || !exists(context));
  joinChain(context, end);
  raiseFloorAboveFacts(context);
  raiseGenerationFloor(context, start.generationFloor);
  context.holds.clear();

  ensureLineage(context);
  const epoch = newEpoch(context);
  // A store that was lost may have given out numbers whose events never reached D1.
  const restoring = { page: 0, lastPage, wholeHistory: whole, leaps: !whole || wasBehind };
  updateState(context, { epoch, restoring, settings: start.settings });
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
}
