// What a sender's event says about facts, by a mapping. The service and `source try` both run this.

import { Budget } from "../budget.ts";
import { compile, requireCondition, requireExpression } from "../cel/expression.ts";
import { digest, valueVersion } from "../digest.ts";
import { assertJson, type Json } from "../json.ts";
import { LIMITS, NARROWING_LIMITS, SOURCE_LIMITS } from "../limits.ts";
import { invalidField } from "../problem.ts";
import { fillWith, flawInTemplate, type Names } from "../rules/template.ts";
import * as field from "../schemas/fields.ts";
import type { Mapping, MappingEntry } from "../schemas/mapping.ts";
import { eventIn, fromCel } from "./event-json.ts";
import { timeIn } from "./event-time.ts";

/**
 * The topic comes in a header, which no signature covers. So it may choose among entries, and cannot
 * name, date or fill a fact: an old body that is sent again under new headers stays old.
 */
const OF_WHEN = ["event", "topic"];
const SIGNED = ["event"];
const NAMES: Names = { tree: "event", roots: [], described: "{event.PATH}" };

export interface Delivery {
  /** Undefined if it was too large to keep. */
  body: string | undefined;
  /** Undefined if its header is missing. A condition on it then fails, and rules nothing out. */
  topic: string | undefined;
}

/** What one entry makes of an event. A status with no `at` dates from the event's arrival. */
export type Mapped =
  | {
      status: "current";
      key: string;
      at: number;
      version: string;
      value?: unknown;
      digest?: string;
    }
  | { status: "revoked"; key: string; at: number | undefined }
  | { status: "suspect"; key: string; at: number | undefined; flaw?: string }
  /** The event may be about any key that starts with `prefix`. */
  | { status: "unknown"; prefix: string; flaw: string };

/** Says why an entry cannot be applied. It never quotes the event, since history keeps it. */
class Unmappable extends Error {}

/** Refuses a mapping with an expression or a template that could never work. */
export function requireMapping(mapping: Mapping): void {
  for (const [index, entry] of mapping.entries()) {
    const named = (name: string) => `mapping.${index}.${name}`;
    if (entry.when !== undefined) requireCondition(named("when"), entry.when, OF_WHEN);
    for (const name of ["value", "time"] as const) {
      const text = entry[name];
      if (text !== undefined) requireExpression(named(name), text, SIGNED);
    }
    for (const name of ["key", "version"] as const) {
      const flaw = flawInTemplate(entry[name] ?? "", NAMES);
      if (flaw) throw invalidField(named(name), flaw);
    }
  }
}

/** Whether a mapping tells events apart by their topic. */
export const usesTopic = (mapping: Mapping): boolean =>
  mapping.some(({ when }) => when !== undefined && compile(when, OF_WHEN).uses.has("topic"));

/** Applies every entry that the event matches. Never throws for an event, whatever it holds. */
export function mapEvent(mapping: Mapping, { body, topic }: Delivery, now: number): Mapped[] {
  const event = body === undefined ? undefined : eventIn(body);
  const unread = body === undefined ? `is over ${LIMITS.bodyBytes} bytes` : "is not JSON";
  const variables = {
    ...(event !== undefined && { event }),
    ...(topic !== undefined && { topic }),
  };
  const budget = new Budget(NARROWING_LIMITS.stepsPerRequest);
  return mapping.flatMap((entry, index): Mapped[] => {
    const when = compile(entry.when ?? "true", OF_WHEN).evaluate(variables, budget);
    if (when.ok && when.value === false) return [];
    const found: { key?: string; at?: number | undefined } = {};
    try {
      // Each part is worked out before the next can fail, so that the doubt falls as narrowly as it may.
      found.key = filled("key", entry.key, event);
      if (event === undefined) throw new Unmappable();
      if (entry.time !== undefined) found.at = dateOf(entry.time, event, budget, now);
      if (!when.ok || when.value !== true)
        throw new Unmappable(
          topic === undefined && usesTopic([entry])
            ? "when needs the topic, whose header is missing"
            : "when gives neither true nor false",
        );
      const { key, at } = found;
      if (entry.status || at === undefined) return [{ status: entry.status ?? "suspect", key, at }];
      return [{ status: "current", key, at, ...contentOf(entry, event, budget) }];
    } catch (error) {
      if (!(error instanceof Unmappable)) throw error;
      const { key, at } = found;
      const flaw =
        event === undefined ? `The body ${unread}.` : `mapping.${index}.${error.message}.`;
      if (key !== undefined) return [{ status: "suspect", key, at, flaw }];
      return [{ status: "unknown", prefix: startOf(entry.key, event), flaw }];
    }
  });
}

/** A template, filled up to the first value that it cannot be filled with. */
function startOf(template: string, event: Json | undefined): string {
  const starts = [...template.matchAll(/\{event/g)].map(({ index }) =>
    fillWith(template.slice(0, index), { event }, NAMES),
  );
  const fitting = starts.filter((start) => typeof start === "string");
  return fitting.findLast(({ length }) => length < LIMITS.keyChars) ?? "";
}

function filled(name: "key" | "version", template: string, event: Json | undefined): string {
  const text = fillWith(template, { event }, NAMES);
  if (typeof text !== "string") throw new Unmappable(`${name} cannot be filled: ${text.flaw}`);
  const { error } = (name === "key" ? field.key : field.version).safeParse(text);
  if (error) throw new Unmappable(`${name} ${error.issues[0]?.message}`);
  return text;
}

function evaluated(name: string, text: string, event: Json, budget: Budget): unknown {
  const result = compile(text, SIGNED).evaluate({ event }, budget);
  if (!result.ok) {
    const why = result.failure === "error" ? "fails on this event" : "is past its budget";
    throw new Unmappable(`${name} ${why}`);
  }
  try {
    const value = fromCel(result.value);
    assertJson(value);
    return value;
  } catch {
    throw new Unmappable(`${name} is not JSON that a fact can hold`);
  }
}

function dateOf(text: string, event: Json, budget: Budget, now: number): number {
  const at = timeIn(evaluated("time", text, event, budget));
  if (at === undefined)
    throw new Unmappable("time is neither a Unix time nor a date with a zone, after 2000-01-01");
  // It would make every honest event late until then.
  if (at > now + SOURCE_LIMITS.toleranceMs) throw new Unmappable("time is in the future");
  return at;
}

function contentOf(entry: MappingEntry, event: Json, budget: Budget) {
  const value = evaluated("value", entry.value ?? "null", event, budget);
  const version =
    entry.version === undefined ? valueVersion(value) : filled("version", entry.version, event);
  // A value that is too large to keep still tells one state from another.
  const fits = field.jsonValue.safeParse(value).success;
  return fits ? { version, value } : { version, digest: digest("value", value) };
}
