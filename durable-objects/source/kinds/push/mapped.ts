import { canonicalJson } from "#core/digest.ts";
import { HEARD } from "#core/heard.ts";
import { LIMITS } from "#core/limits.ts";
import { type Delivery, type Mapped, mapEvent } from "#core/mapping/map-event.ts";
import { quote } from "#core/problem.ts";
import type { Mapping } from "#core/schemas/mapping.ts";
import type { WebhookOutcome } from "#core/schemas/source.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import type { SourceContext } from "../../context.ts";
import { applyUnreadable, type Order, placeOf } from "./event-order.ts";
import { orderOf } from "./heard.ts";
import { knownOf, store } from "./observe.ts";
import { doubtAll, takeDated } from "./take.ts";

/** Of several outcomes of one event, the answer gives the first in this list. */
const BY_WEIGHT: WebhookOutcome["outcome"][] = ["suspect", "applied", "late", "duplicate"];

/**
 * Takes a genuine event in a sender's own form. One that cannot be mapped is still answered with 2xx:
 * its doubt is stored, a retry could only repeat it, and senders drop an endpoint that keeps failing.
 */
export function takeMapped(
  context: SourceContext,
  mapping: Mapping,
  delivery: Delivery,
): WebhookOutcome {
  const outcomes = mapEvent(mapping, delivery, context.now).map((mapped) =>
    takeOne(context, mapped),
  );
  const [first] = BY_WEIGHT.flatMap((name) => outcomes.filter(({ outcome }) => outcome === name));
  return first ?? { outcome: "ignored", reason: "No entry of the mapping is about this event." };
}

function takeOne(context: SourceContext, mapped: Mapped): WebhookOutcome {
  // What has no date happened before it arrived, which by the sender's clock may be a little later.
  const arrival = context.now + LIMITS.clockSkewMs;
  if (mapped.status === "unknown") {
    const cause = `${HEARD.unreadable} ${mapped.flaw}`;
    doubtAll(context, cause, arrival, mapped.prefix);
    return { outcome: "suspect", reason: cause };
  }
  const { key } = mapped;
  const dated = mapped.at ?? arrival;
  const at = tiedWithinASecond(dated, orderOf(context, key), mapped.status === "current");
  if (mapped.status !== "suspect") {
    const { at: _, ...data } = mapped;
    return takeDated(context, data, at);
  }
  const known = knownOf(context, key);
  if (placeOf(known, at) === "older")
    return { outcome: "late", reason: `${quote(key)} has a newer event.` };
  if (!known.fact) requireOutboxRoom(context);
  const cause = mapped.flaw ? `${HEARD.unreadable} ${mapped.flaw}` : HEARD.untold;
  store(context, applyUnreadable(known, at, cause));
  return { outcome: "suspect", reason: cause };
}

/**
 * A date in whole seconds says nothing of its place within that second. So it ties with a finer date
 * in the same second, and a finer one that would make a fact current ties with it.
 */
function tiedWithinASecond(at: number, { eventAt }: Order, vouches: boolean): number {
  if (eventAt === null || Math.floor(at / 1000) !== Math.floor(eventAt / 1000)) return at;
  return at % 1000 === 0 || (eventAt % 1000 === 0 && vouches) ? eventAt : at;
}

/**
 * A fact that only a dropped or changed entry fed would stay current for good, so every fact turns
 * suspect. Entries that are only added change nothing that is stored.
 */
export function afterRemapping(
  context: SourceContext,
  before: Mapping | undefined,
  after: Mapping | undefined,
): void {
  const kept = new Set(after?.map(canonicalJson));
  const continues = before ? before.every((entry) => kept.has(canonicalJson(entry))) : !after;
  if (!continues) doubtAll(context, HEARD.remapped);
}
