import { sha256Hex } from "#core/digest.ts";
import { eventConflict } from "#core/fact.ts";
import { KEPT_MS, SOURCE_LIMITS } from "#core/limits.ts";
import { inserter, numbers, saver, scalar, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "../../context.ts";
import { latest } from "../../dates.ts";
import type { Order } from "./event-order.ts";
import { eventOrder, seenEvents } from "./tables.ts";

declare module "../../tables.ts" {
  interface Watch {
    /** When the latest `eventId` that is no longer kept was seen. */
    idsKeptAfter?: number;
    /** As `unheardUntil`, for the keys that start with a prefix. Oldest first. */
    unheardKeys?: { prefix: string; until: number }[];
  }
}

const FINGERPRINT_CHARS = 16;
const KEPT_PREFIXES = 32;

const selectOrder = selecter(eventOrder, "where key = ?");
const selectSeen = selecter(seenEvents, "where event_id = ?");
const insertSeen = inserter(seenEvents);
export const saveOrder = saver(eventOrder);

export function orderOf(context: SourceContext, key: string): Order {
  const never = { eventAt: null, eventFrom: null, writtenAt: null, doubtedAt: null };
  return selectOrder(context, key)[0] ?? { key, ...never, said: null, recent: [] };
}

/** Adds an event to a key's latest. Returns nothing if it is among them already. */
export function withEvent(order: Order, identity: string): Order | undefined {
  const fingerprint = sha256Hex(identity).slice(0, FINGERPRINT_CHARS);
  if (order.recent.includes(fingerprint)) return undefined;
  return { ...order, recent: [...order.recent, fingerprint].slice(-SOURCE_LIMITS.eventsPerKey) };
}

/** Stores an `eventId`, and returns whether it was stored before. Refuses one with other content. */
export function noteEventId(context: SourceContext, eventId: string, digest: string): boolean {
  const [seen] = selectSeen(context, eventId);
  if (seen && seen.digest !== digest) throw eventConflict(eventId);
  if (seen) return true;
  const number = (scalar(context, "select max(number) from seen_events") ?? 0) + 1;
  insertSeen(context, { eventId, digest, number, seenAt: context.now });
  // Each new id drops up to two old ones, so the table shrinks with no timer of its own.
  const dropped = numbers(
    context,
    `delete from seen_events
     where event_id in (select event_id from seen_events order by number limit 2)
     and (seen_at <= ? or number <= ?) returning seen_at`,
    context.now - KEPT_MS.eventId,
    number - SOURCE_LIMITS.eventIds,
  );
  if (dropped.length > 0) context.watch({ idsKeptAfter: Math.max(...dropped) });
  return false;
}

/** Up to when an event about a key may have been followed by one that the source could not place. */
export function unheardUntil({ state: { watch } }: SourceContext, key: string): number | undefined {
  const own = (watch.unheardKeys ?? []).filter(({ prefix }) => key.startsWith(prefix));
  return own.length === 0
    ? watch.unheardUntil
    : latest(watch.unheardUntil, ...own.map(({ until }) => until));
}

/** Notes an event that may have been about any key with this prefix. The oldest notes widen to all keys. */
export function noteUnheard(context: SourceContext, prefix: string, until: number): void {
  const { watch } = context.state;
  const others = (watch.unheardKeys ?? []).filter(
    (old) => old.prefix !== prefix || old.until > until,
  );
  const unheardKeys = prefix === "" ? others : [...others, { prefix, until }];
  const widened =
    prefix === "" ? [{ until }] : unheardKeys.splice(0, unheardKeys.length - KEPT_PREFIXES);
  context.watch({ unheardKeys });
  for (const old of widened)
    context.watch({ unheardUntil: latest(context.state.watch.unheardUntil, old.until) });
}

/**
 * After the clock went back, a time in the future would make every webhook late. What happened then
 * is taken to have happened at some moment since the jump's length before it.
 */
export function redateEvents(context: SourceContext, byMs: number): void {
  const shifted = (column: string) =>
    `${column} = iif(${column} > ?1, min(${column} - ?2, ?1), ${column})`;
  context.sql.exec(
    `update event_order set event_at = ?1, ${shifted("event_from")}, ${shifted("written_at")}
     where event_at > ?1 or written_at > ?1`,
    context.now,
    byMs,
  );
  context.sql.exec("update event_order set doubted_at = ?1 where doubted_at > ?1", context.now);
  const { unheardKeys } = context.state.watch;
  if (unheardKeys)
    context.watch({
      unheardKeys: unheardKeys.map((old) => ({ ...old, until: Math.min(old.until, context.now) })),
    });
}
