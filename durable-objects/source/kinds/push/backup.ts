import { canonicalJson, digest } from "#core/digest.ts";
import { changeWasHeard, suspect } from "#core/fact.ts";
import { HEARD } from "#core/heard.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { SourceExport } from "#core/schemas/source.ts";
import type { SourceContext } from "../../context.ts";
import { earliestTime, latest } from "../../dates.ts";
import { factsAfter, findFact, storeFact } from "../../facts.ts";
import { REVOKED, saidBy } from "./event-order.ts";
import { orderOf, saveOrder } from "./heard.ts";

type SavedFact = SourceExport["facts"][number];

const RESTORED = "It was restored from an export, and has not been observed since.";
const encoder = new TextEncoder();

export function exportFacts(
  context: SourceContext,
  after: number,
  limit: number,
): Pick<SourceExport, "facts" | "next"> {
  const facts: SavedFact[] = [];
  for (let last = after, bytes = 0; ; ) {
    const [row] = factsAfter(context, last, 1);
    if (!row) return { facts, next: null };
    const { key, version, digest, state: status, validForMs } = row;
    const value = row.value === null ? undefined : JSON.parse(row.value);
    const order = orderOf(context, key);
    const eventAt = latest(0, order.eventAt, order.writtenAt) || null;
    // A write through the API is dated by another clock than a webhook is.
    const from = latest(0, order.eventFrom, latest(order.writtenAt) - LIMITS.clockSkewMs);
    const dates = { eventAt, eventFrom: from < latest(eventAt) ? from : undefined };
    const changeHeard = changeWasHeard(row) || undefined;
    const fact = { key, version, digest, value, status, validForMs, ...dates, changeHeard };
    bytes += encoder.encode(JSON.stringify(fact)).length;
    if (facts.length >= limit || bytes > SOURCE_LIMITS.exportBytes) return { facts, next: last };
    facts.push(fact);
    last = row.id;
  }
}

/** A fact comes back suspect. If the source has heard of a change since the export, no waiver covers it. */
export function restoreFact(context: SourceContext, saved: SavedFact, field: string): void {
  const { key, value, status, eventAt, eventFrom, changeHeard, ...content } = saved;
  if (value !== undefined && digest("value", value) !== content.digest) {
    throw invalidField(field, "its value does not match its digest: the export was altered");
  }
  const { now, state } = context;
  const said = saidBy({ ...content, state: status });
  const order = orderOf(context, key);
  const isNews = latest(eventAt) > latest(order.eventAt, order.writtenAt);
  if (isNews) {
    // A date that lay ahead must not make the events that really came after it look late.
    const from = latest(order.eventFrom, eventFrom ?? earliestTime(latest(eventAt), now));
    saveOrder(context, { ...order, eventAt, eventFrom: from, said: changeHeard ? null : said });
  }

  const written = findFact(context, key);
  if (written) {
    // It was written while the restore was under way, perhaps by an event older than the export.
    if (isNews && written.state === "suspect" && saidBy(written) !== said) {
      storeFact(context, key, { kind: "suspect", fact: suspect(written, HEARD.restored, now) });
    }
    return;
  }
  const heardOf = !isNews && (order.eventAt ?? order.writtenAt) !== null;
  const overtaken = changeHeard || state.watch.forgotEvents || (heardOf && order.said !== said);
  const restored = heardOf && order.said === REVOKED ? "revoked" : status;
  const spoiled = restored === "disputed" || restored === "revoked";
  const doubt = {
    state: spoiled ? restored : "suspect",
    doubtAt: spoiled ? null : now,
    cause: overtaken ? HEARD.restored : RESTORED,
  } as const;
  const fact = { ...content, ...doubt, generation: 1, observedAt: now };
  const text = value === undefined ? null : canonicalJson(value);
  storeFact(context, key, { kind: "created", fact }, { value: text });
}
