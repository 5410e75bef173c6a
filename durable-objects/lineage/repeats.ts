import { digest } from "#core/digest.ts";
import { eventConflict } from "#core/fact.ts";
import { type Idempotent, requestIdOf } from "#core/idempotency-key.ts";
import { inserter, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "./context.ts";
import { seenEvents } from "./tables.ts";

const selectSeen = selecter(seenEvents, "where event_id = ?");
const insertSeen = inserter(seenEvents);

/** Remembers an `eventId` with its content's digest. Returns when it was first seen, if that was earlier. */
export function seenAt(context: LineageContext, eventId: string, digest: string) {
  const [seen] = selectSeen(context, eventId);
  if (seen && seen.digest !== digest) throw eventConflict(eventId);
  if (!seen) insertSeen(context, { eventId, digest, at: context.now });
  return seen?.at;
}

/**
 * When an earlier try of this call was stored, if one was. Ask inside the call's transaction, so that
 * a refusal leaves the key unused.
 */
export function firstTryAt(
  context: LineageContext,
  call: string,
  { idempotencyKey, ...request }: Idempotent,
): number | undefined {
  const id = requestIdOf(`${call}/${context.actor.id}`, idempotencyKey);
  return id === undefined ? undefined : seenAt(context, id, digest("request", request));
}
