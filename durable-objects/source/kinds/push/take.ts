import { sql } from "drizzle-orm";
import { eventDigest, MOVED } from "#core/fact.ts";
import { quote } from "#core/problem.ts";
import type { ObservationInput } from "#core/schemas/observation.ts";
import type { WebhookOutcome } from "#core/schemas/source.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import type { SourceContext } from "../../context.ts";
import { storeFacts } from "../../facts.ts";
import { applyEvent, type Ruling, UNORDERED } from "./event-order.ts";
import { noteUnheard, withEvent } from "./heard.ts";
import { knownOf, store, writeOf } from "./observe.ts";

/** Stores what a webhook with the date `at` says of one fact, whatever form it came in. */
export function takeDated(
  context: SourceContext,
  data: ObservationInput,
  at: number,
): WebhookOutcome {
  const known = knownOf(context, data.key);
  const write = writeOf(context, data);
  // After a restore a repeat is judged again, since it may bring back the newest value.
  const order = withEvent(known.order, `${eventDigest(write)} ${at} ${context.state.incarnation}`);
  if (!known.fact) requireOutboxRoom(context);
  const ruling = applyEvent({ ...known, order: order ?? known.order }, write, at);
  if (ruling.late) return { outcome: "late", reason: `${quote(write.key)} has a newer event.` };
  if (!order) return { outcome: "duplicate" };
  store(context, ruling, data.value);
  return outcomeOf(ruling, write.status === "suspect");
}

function outcomeOf({ step, order }: Ruling, doubts: boolean): WebhookOutcome {
  if (!step && order.said === null && !doubts) return { outcome: "suspect", reason: UNORDERED };
  if (!step) return { outcome: doubts ? "suspect" : "duplicate" };
  if (step.kind === "unchanged") return { outcome: "duplicate" };
  const asSent = step.fact.state !== "suspect" || (doubts && step.kind !== "suspect");
  return asSent
    ? { outcome: "applied" }
    : { outcome: "suspect", reason: step.fact.cause ?? undefined };
}

/**
 * Makes suspect every fact whose key starts with `prefix`, for a change that cannot be placed. No
 * event that is dated up to `unheardUntil` clears that.
 */
export function doubtAll(
  context: SourceContext,
  cause: string,
  unheardUntil?: number,
  prefix = "",
): void {
  const { now } = context;
  storeFacts(
    context,
    { state: "suspect", doubtAt: now, cause },
    sql`state in ('current', 'suspect') and cause is not ${MOVED} and instr(key, ${prefix}) = 1`,
  );
  if (unheardUntil !== undefined) noteUnheard(context, prefix, unheardUntil);
  context.record("source.suspect", { cause });
}
