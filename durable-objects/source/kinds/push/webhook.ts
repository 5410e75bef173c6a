import * as z from "zod";
import { HEARD } from "#core/heard.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { eventTime } from "#core/mapping/event-time.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { observationInput } from "#core/schemas/observation.ts";
import type { WebhookOutcome } from "#core/schemas/source.ts";
import type { SourceContext } from "../../context.ts";
import type { Webhook } from "../kind.ts";
import { applyUnreadable } from "./event-order.ts";
import { knownOf, store } from "./observe.ts";
import { doubtAll, takeDated } from "./take.ts";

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
  return takeDated(context, event.data, event.at);
}

function takeUnreadable(context: SourceContext, { data, timestamp }: Outline): void {
  const { now } = context;
  if (data) {
    // It is placed just before its date, so that it counts as newer once it is sent again, corrected.
    const date = timestamp === undefined ? Infinity : eventTime(timestamp) - MICROSECOND_MS;
    const at = date > now + SOURCE_LIMITS.toleranceMs ? now : date;
    store(context, applyUnreadable(knownOf(context, data.key), at));
    return;
  }
  doubtAll(context, HEARD.unreadable, now);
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
