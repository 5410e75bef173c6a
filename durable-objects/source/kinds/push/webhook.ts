import { inArray } from "drizzle-orm";
import * as z from "zod";
import { suspect } from "#core/fact.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { WebhookOutcome } from "#core/schemas/source.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import type { SourceContext } from "../../context.ts";
import { findFact, storeFact, storeFacts } from "../../facts.ts";
import { facts } from "../../tables.ts";
import type { Webhook } from "../kind.ts";
import { applyEvent, eventTime, observationEvent } from "./event-order.ts";
import { storedValue, writeOf } from "./observe.ts";

const UNREADABLE = "A genuine webhook that may have changed it could not be read.";
const outline = z.object({
  type: z.string().optional().catch(undefined),
  data: z.object({ key: z.string() }).optional().catch(undefined),
});

/**
 * Takes a genuine delivery. One that cannot be read may still mean that something changed, so what
 * it might be about turns suspect, and the refusal is returned for after that is stored.
 */
export function takeEvent(context: SourceContext, webhook: Webhook): WebhookOutcome | Refusal {
  const text = webhook.whole ? webhook.text : undefined;
  const { type, data } = outlineOf(text);
  if (type !== undefined && type !== "observation") {
    return {
      outcome: "ignored",
      reason: `The type ${quote(type.slice(0, 80))} is not "observation".`,
    };
  }
  const event = parse(text, context.now);
  if (event instanceof Refusal) {
    const fact = data && findFact(context, data.key);
    if (!data) suspectAll(context, UNREADABLE);
    if (fact?.state === "current" || fact?.state === "suspect") {
      storeFact(context, fact.key, {
        kind: "suspect",
        fact: suspect(fact, UNREADABLE, context.now),
      });
    }
    return event;
  }
  const { key } = event.data;
  const before = findFact(context, key);
  const write = writeOf(context, event.data);
  if (!before) requireOutboxRoom(context);
  const step = applyEvent(before, write, event.at, context.now);
  if (step === "late") return { outcome: "late", reason: `${quote(key)} has a newer value.` };
  const eventAt = Math.max(event.at, before?.eventAt ?? event.at);
  storeFact(context, key, step, { ...storedValue(event.data, step), eventAt });
  if (step.kind === "suspect") return { outcome: "suspect", reason: step.fact.cause ?? undefined };
  return { outcome: step.kind === "unchanged" ? "duplicate" : "applied" };
}

/** One statement and one event, however many facts there are. */
function suspectAll(context: SourceContext, cause: string): void {
  const change = { state: "suspect", doubtAt: context.now, cause } as const;
  storeFacts(context, change, inArray(facts.state, ["current", "suspect"]));
  context.record("source.suspect", { cause });
}

function outlineOf(text: string | undefined): z.infer<typeof outline> {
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
