import { SERVICE } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { toEvent } from "#platform/history/store.ts";
import type { Job } from "#platform/object/host.ts";
import type { Divergence } from "#platform/object/shipper.ts";
import type { LineageContext } from "../context.ts";
import { leapGenerations, leapRevisions } from "../facts/generation-floor.ts";
import { suspectOwnFacts } from "../facts/store-fact.ts";
import { fault } from "../health/fault.ts";
import { exists, updateState } from "../state.ts";
import { missedEventsOf, setMissedEvents } from "./missed-events.ts";
import { replay } from "./replay.ts";
import { replayRequest } from "./used-requests.ts";

const STEP_EVENTS = 1000;
const STEPS_PER_RUN = 5;

/** Faults a lineage whose chain differs from D1's, and notes which events it has to read back. */
export function onDiverged(context: LineageContext, { shipped, found }: Divergence): void {
  const missed = missedEventsOf(context);
  if (found.seq < shipped.seq) {
    // D1 has lost events, and any of them that were still to be read back are lost for good.
    if (missed && missed.until > found.seq) {
      const gap = missed.gap === "none" ? "found" : missed.gap;
      setMissedEvents(context, { ...missed, until: found.seq, gap });
    }
    const detail = `D1 has lost events ${found.seq + 1} to ${shipped.seq} of its history.`;
    if (exists(context)) fault(context, "history_diverged", detail);
    return;
  }
  // D1 is ahead, so the store has missed all that lies between.
  setMissedEvents(context, {
    after: Math.min(shipped.seq, missed?.after ?? Infinity),
    until: Math.max(found.seq, missed?.until ?? 0),
    gap: missed?.gap ?? "none",
    requestsOnlyUntil: Math.min(shipped.seq, missed?.requestsOnlyUntil ?? 0),
  });
  // Facts are still taken while history is read back, and it may lack the very last events.
  leapGenerations(context);
  if (!exists(context)) return;
  suspectOwnFacts(
    context,
    "The lineage's store is behind its history, and may have missed a change.",
  );
  fault(
    context,
    "history_diverged",
    `D1 holds an event ${found.seq} that this store did not write.`,
  );
}

/** For a store that was put back together with its history, so that nothing can be read back. */
export function onRolledBack(context: LineageContext): void {
  leapGenerations(context);
  leapRevisions(context);
  if (!exists(context)) return;
  suspectOwnFacts(context, "The service was restored, and may have missed a change.");
  fault(
    context,
    "restored",
    "The service was restored from an older copy, so a onceKey that was used since may be allowed again.",
  );
}

/** Refuses to recover a store that has missed events which history has since dropped. */
export function requireNoGap(context: LineageContext): void {
  if (missedEventsOf(context)?.gap !== "found") return;
  throw new Refusal(
    "history_incomplete",
    `${context.name} is behind its history, part of which is no longer kept, so used onceKeys could be ` +
      "allowed again. Restore a newer export, or delete the lineage.",
  );
}

/** Reads missed events back from D1, and replays them into the store. */
export const catchUpJob: Job<LineageContext> = {
  name: "catch-up",
  dueAt(context) {
    const missed = missedEventsOf(context);
    return missed && (missed.after < missed.until || missed.gap !== "found") ? context.now : null;
  },
  async run(context) {
    for (let count = 0; count < STEPS_PER_RUN && catchUpJob.dueAt(context) !== null; count++) {
      await step(context);
    }
  },
};

async function step(context: LineageContext): Promise<void> {
  const missed = missedEventsOf(context);
  if (!missed) return;
  const wanted = Math.min(STEP_EVENTS, missed.until - missed.after);
  const { events, checkpoint } =
    wanted > 0 ? await context.ports.history.read(context, missed.after, wanted) : { events: [] };
  const last = events.at(-1) ?? checkpoint;
  // The events of the last moments are still in the outbox. The job is tried again once they are shipped.
  if (wanted > 0 && !last) throw new Error(`D1 does not have event ${missed.after + 1} yet.`);

  context.transact(SERVICE, () => {
    // A restore or a divergence during the read has made these events the wrong ones.
    if (JSON.stringify(missedEventsOf(context)) !== JSON.stringify(missed)) return;
    for (const event of events.filter(({ seq }) => seq <= missed.until).map(toEvent)) {
      replayRequest(context, event);
      if (event.seq > missed.requestsOnlyUntil) replay(context, event);
    }
    const after = last?.seq ?? missed.after;
    const dropped = checkpoint !== undefined && checkpoint.seq > missed.requestsOnlyUntil;
    if (dropped) leapRevisions(context);
    const gap = dropped && missed.gap === "none" ? "found" : missed.gap;
    // A recovery that can never end must not be shown as running.
    if (gap === "found" && exists(context)) updateState(context, { recoveredUpTo: null });
    if (after < missed.until || gap === "found") {
      setMissedEvents(context, { ...missed, after, gap });
      return;
    }
    context.sql.exec("delete from arrears");
    context.record("history.replayed", { until: missed.until });
  });
}
