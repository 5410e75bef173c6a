import * as z from "zod";
import { SERVICE } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { toEvent } from "#platform/history/store.ts";
import type { Job } from "#platform/object/host.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists, updateState } from "../state.ts";
import { replay } from "./replay.ts";
import { arrears } from "./tables.ts";

type Arrears = Omit<typeof arrears.$inferSelect, "id">;

const STEP_EVENTS = 1000;
const STEPS_PER_RUN = 5;

const select = selecter(arrears, "");
const save = saver(arrears);

const place = z.object({ seq: z.int() });
const divergence = z.object({ shipped: place, found: place });

/** What history knows and the store does not. Recovery waits until there is nothing. */
export function arrearsOf(context: LineageContext): Arrears | undefined {
  return select(context)[0];
}

export function setArrears(context: LineageContext, owed: Arrears): void {
  save(context, { ...owed, id: 1 });
}

/** A store that finds D1's chain ahead of its own has missed all that lies between. */
export function noteDivergence(context: LineageContext, { type, data }: HistoryEvent): void {
  if (type !== "history.diverged") return;
  const { shipped, found } = divergence.parse(data);
  const owed = arrearsOf(context);
  if (found.seq < shipped.seq) {
    // D1 has lost events, and any that were still owed are lost with them.
    if (owed && owed.until > found.seq) {
      const gap = owed.gap === "none" ? "found" : owed.gap;
      setArrears(context, { after: owed.after, until: found.seq, gap });
    }
    return;
  }
  setArrears(context, {
    after: Math.min(shipped.seq, owed?.after ?? Infinity),
    until: Math.max(found.seq, owed?.until ?? 0),
    gap: owed?.gap ?? "none",
  });
}

/** Refuses to recover a store whose arrears can never be made up. */
export function requireNoGap(context: LineageContext): void {
  if (arrearsOf(context)?.gap !== "found") return;
  throw new Refusal(
    "history_incomplete",
    `${context.name} is behind its history, part of which is no longer kept, so used onceKeys could be ` +
      "allowed again. Restore a newer export, or delete the lineage.",
  );
}

export const catchUpJob: Job<LineageContext> = {
  name: "catch-up",
  dueAt(context) {
    const owed = arrearsOf(context);
    return owed && (owed.after < owed.until || owed.gap !== "found") ? context.now : null;
  },
  async run(context) {
    for (let count = 0; count < STEPS_PER_RUN && catchUpJob.dueAt(context) !== null; count++) {
      await step(context);
    }
  },
};

async function step(context: LineageContext): Promise<void> {
  const owed = arrearsOf(context);
  if (!owed) return;
  const wanted = Math.min(STEP_EVENTS, owed.until - owed.after);
  const { events, checkpoint } =
    wanted > 0 ? await context.ports.history.read(context, owed.after, wanted) : { events: [] };
  const last = events.at(-1) ?? checkpoint;
  // The events of the last moments are still in the outbox. The job rests while they are shipped.
  if (wanted > 0 && !last) throw new Error(`D1 does not have event ${owed.after + 1} yet.`);

  context.transact(SERVICE, () => {
    if (JSON.stringify(arrearsOf(context)) !== JSON.stringify(owed)) return;
    for (const event of events) if (event.seq <= owed.until) replay(context, toEvent(event));
    context.forget();
    const after = last?.seq ?? owed.after;
    const gap = checkpoint && owed.gap === "none" ? "found" : owed.gap;
    // A recovery that can never end must not be shown as running.
    if (gap === "found" && exists(context)) updateState(context, { recoveredUpTo: null });
    if (after < owed.until || gap === "found") {
      setArrears(context, { ...owed, after, gap });
      return;
    }
    context.sql.exec("delete from arrears");
    context.record("history.replayed", { until: owed.until });
  });
}
