import type { Caller } from "#core/access.ts";
import type { Delivery, DeliveryAnswer } from "#core/hold.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { exists, stateOf, updateState } from "../state.ts";
import { applyCopies, linkedIncarnation } from "./copies.ts";
import { hold } from "./under-holds.ts";

/** Takes a source's changes. Once this confirms, no gate here allows what they replaced. */
export async function deliver(
  context: LineageContext,
  delivery: Delivery,
  caller: Caller,
): Promise<DeliveryAnswer> {
  const { source, incarnation, copies } = delivery;
  const { holds } = context;
  if (!exists(context)) {
    holds.noteDelivery(delivery);
    return { confirmed: false, subscribed: holds.isInUse(source, context.now) };
  }
  const known = context.transact(caller, () => {
    // The platform notices that it has replaced an instance only when that instance writes. Without
    // a write, an old instance could confirm while the new one still relied on its hold.
    updateState(context, { touches: stateOf(context).touches + 1 });
    const known = (linkedIncarnation(context, source) ?? incarnation) === incarnation;
    if (known) applyCopies(context, source, copies);
    return known;
  });
  holds.noteDelivery(delivery);
  // Incarnation ids have no order, so only asking the source shows which one is current.
  if (!known) await hold(context, source, [{ source, key: copies[0]?.key ?? "any" }]);
  return {
    confirmed: true,
    subscribed: holds.isInUse(source, context.tick()) || restsOn(context, source),
  };
}

function restsOn(context: LineageContext, source: string): boolean {
  const text = `select 1 from facts f
    cross join fact_edges e on e.fact = f.id and e.generation = f.generation and e.required = 1
    cross join revisions r on r.id = e.child
    where f.source = ? and f.replaced = 0 and r.cause is null and not r.dormant limit 1`;
  return scalar(context, text, source) !== null;
}
