import { sql } from "drizzle-orm";
import * as z from "zod";
import { eventDigest, HEARD, MOVED } from "#core/fact.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { observationInput } from "#core/schemas/observation.ts";
import type { WebhookOutcome } from "#core/schemas/source.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import type { SourceContext } from "../../context.ts";
import { latest } from "../../dates.ts";
import { storeFacts } from "../../facts.ts";
import type { Webhook } from "../kind.ts";
import { applyEvent, applyUnreadable, type Ruling, UNORDERED } from "./event-order.ts";
import { withEvent } from "./heard.ts";
import { knownOf, store, writeOf } from "./observe.ts";

const MICROSECOND_MS = 0.001;

/** The body of a Standard Webhooks delivery. Senders add fields of their own around `data`. */
const observationEvent = z.object({
  type: z.literal("observation"),
  timestamp: field.time,
  data: observationInput.superRefine((data, context) => {
    for (const name of ["expectedGeneration", "overwrite", "eventId", "observedAt"] as const) {
      if (data[name] === undefined) continue;
      const message = "has no meaning in a webhook, which is ordered by its timestamp";
      context.addIssue({ code: "custom", path: [name], message });
    }
  }),
});

/** What can still be told of a body that is not a valid event. */
const outline = z.object({
  type: z.string().optional().catch(undefined),
  timestamp: field.time.optional().catch(undefined),
  data: z.object({ key: field.key }).optional().catch(undefined),
});
type Outline = z.infer<typeof outline>;

/**
 * Takes a genuine delivery. One that cannot be read may still mean that something changed, so what
 * it might be about turns suspect, and the refusal is returned for after that is stored.
 */
export function takeEvent(context: SourceContext, webhook: Webhook): WebhookOutcome | Refusal {
  const text = webhook.whole ? webhook.text : undefined;
  const outlined = outlineOf(text);
  const { type } = outlined;
  if (type !== undefined && type !== "observation") {
    return {
      outcome: "ignored",
      reason: `The type ${quote(type.slice(0, 80))} is not "observation".`,
    };
  }
  const event = parse(text, context.now);
  if (event instanceof Refusal) {
    takeUnreadable(context, outlined);
    return event;
  }
  const known = knownOf(context, event.data.key);
  const write = writeOf(context, event.data);
  // After a restore a repeat is judged again, since it may bring back the newest value.
  const order = withEvent(
    known.order,
    `${eventDigest(write)} ${event.at} ${context.state.incarnation}`,
  );
  if (!known.fact) requireOutboxRoom(context);
  const ruling = applyEvent({ ...known, order: order ?? known.order }, write, event.at);
  if (ruling.late) return { outcome: "late", reason: `${quote(write.key)} has a newer event.` };
  if (!order) return { outcome: "duplicate" };
  store(context, ruling, event.data.value);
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

function takeUnreadable(context: SourceContext, { data, timestamp }: Outline): void {
  const { now, state } = context;
  if (data) {
    // It is placed just before its date, so that it counts as newer once it is sent again, corrected.
    const date = timestamp === undefined ? Infinity : eventTime(timestamp) - MICROSECOND_MS;
    const at = date > now + SOURCE_LIMITS.toleranceMs ? now : date;
    store(context, applyUnreadable(knownOf(context, data.key), at));
    return;
  }
  const cause = HEARD.unreadable;
  const change = { state: "suspect", doubtAt: now, cause } as const;
  storeFacts(context, change, sql`state in ('current', 'suspect') and cause is not ${MOVED}`);
  context.watch({ unheardUntil: latest(state.watch.unheardUntil, now) });
  context.record("source.suspect", { cause });
}

/** A timestamp in milliseconds, keeping the microseconds that `Date.parse` drops. */
function eventTime(timestamp: string): number {
  return Date.parse(timestamp) + Number(`0.${/\.\d{3}(\d+)/.exec(timestamp)?.[1] ?? 0}`);
}

function outlineOf(text: string | undefined): Outline {
  try {
    return outline.parse(JSON.parse(text ?? ""));
  } catch {
    return {};
  }
}

function parse(text: string | undefined, now: number) {
  if (text === undefined) {
    const detail = `The body is over ${LIMITS.bodyBytes} bytes, so every fact is suspect. Send a digest in place of a large value.`;
    return new Refusal("body_too_large", detail);
  }
  try {
    const { data: event, error } = observationEvent.safeParse(parseJson(text));
    if (!event)
      return invalidField(
        error.issues[0]?.path.join(".") || "body",
        error.issues[0]?.message ?? "",
      );
    const at = eventTime(event.timestamp);
    // It would make every honest event late until then.
    if (at > now + SOURCE_LIMITS.toleranceMs) return invalidField("timestamp", "is in the future");
    return { data: event.data, at };
  } catch (error) {
    if (error instanceof JsonError) return new Refusal("invalid_json", error.message);
    throw error;
  }
}
