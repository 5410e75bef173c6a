import { saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { missedEvents } from "./tables.ts";

type MissedEvents = Omit<typeof missedEvents.$inferSelect, "id">;

const select = selecter(missedEvents, "");
const save = saver(missedEvents);

/** The events that history holds and the store has yet to read back. Recovery waits for them. */
export function missedEventsOf(context: LineageContext): MissedEvents | undefined {
  return select(context)[0];
}

export function setMissedEvents(context: LineageContext, missed: MissedEvents): void {
  save(context, { ...missed, id: 1 });
}
