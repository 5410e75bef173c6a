import type { Caller } from "#core/access.ts";
import type { Delivery, DeliveryAnswer } from "#core/hold.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { linkedIncarnation } from "../facts/rows.ts";
import { isWaiting } from "../pins/wanted-values.ts";
import { exists, stateOf, updateState } from "../state.ts";
import { applyCopies, applyValues } from "./copies.ts";
import { hold } from "./under-holds.ts";

/** Takes a source's changes. Once this confirms, no gate here allows what they replaced. */
export async function deliver(
  context: LineageContext,
  delivery: Delivery,
  caller: Caller,
): Promise<DeliveryAnswer> {
  const { source, incarnation, copies, values } = delivery;
  const { holds } = context;
  if (!exists(context)) {
    holds.noteDelivery(delivery);
    return { confirmed: false, subscribed: holds.isInUse(source, context.now) };
  }
  context.sentValues.take(source, incarnation, values, context.now);
  const known = context.transact(caller, () => {
    // The platform notices that it has replaced an instance only when that instance writes. Without
    // a write, an old instance could confirm while the new one still relied on its hold.
    updateState(context, { touches: stateOf(context).touches + 1 });
    const known = (linkedIncarnation(context, source) ?? incarnation) === incarnation;
    if (known) applyCopies(context, source, copies);
    if (known) applyValues(context, source, values);
    return known;
  });
  holds.noteDelivery(delivery);
  // Incarnation ids have no order, so only asking the source shows which one is current.
  if (!known) await hold(context, source, [{ source, key: copies[0]?.key ?? "any" }]);
  // A pin whose value did not fit is suspect already. Asking now lets it be judged without a gate.
  const needs = copies.map(({ key }) => ({ source, key, narrowed: true }));
  const waiting = needs.filter((need) => isWaiting(context, need));
  if (waiting.length > 0) await hold(context, source, waiting);
  return {
    confirmed: true,
    subscribed: holds.isInUse(source, context.tick()) || restsOn(context, source),
  };
}

function restsOn(context: LineageContext, source: string): boolean {
  const wholly = `select 1 from facts f
    cross join fact_edges e on e.fact = f.id and e.generation = f.generation and e.required = 1
    cross join revisions r on r.id = e.child
    where f.source = ? and f.replaced = 0 and r.cause is null and not r.dormant limit 1`;
  const narrowly = `select 1 from facts f
    cross join fact_edges e on e.fact = f.id and e.required = 1
    and e.generation >= (select min(generation) from narrow_pins where fact = f.id and failure is null)
    cross join revisions r on r.id = e.child
    where f.source = ? and f.replaced = 0 and r.cause is null and not r.dormant limit 1`;
  return [wholly, narrowly].some((query) => scalar(context, query, source) !== null);
}
