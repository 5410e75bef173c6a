import { SERVICE } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { SentValue } from "#core/hold.ts";
import { HOLD_KEYS } from "#core/hold.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { SourceContext } from "../context.ts";
import { factSelecter } from "../renewal.ts";
import { selectSubscriber, toCopy } from "./hold.ts";
import { valuesFor } from "./values.ts";

const selectNews = factSelecter(
  `join subscriptions s on s.key = facts.key
   where s.lineage = ? and s.key > ? and facts.stamp > ? order by s.key limit ${HOLD_KEYS}`,
);

/** Sends a lineage every change to its keys that it has not confirmed. Resolves to whether it now has. */
export async function deliver(context: SourceContext, name: string): Promise<boolean> {
  const startedAt = context.tick();
  // The clock may go back during the delivery.
  const askedAt = () => Math.min(startedAt, context.now);
  const upTo = context.state.stamp;
  const told = selectSubscriber(context, name)[0]?.told ?? upTo;
  const lineage = context.peer<LineageCalls>("lineage", name, SOURCE_LIMITS.deliveryTimeoutMs);
  let subscribed = true;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const now = context.tick();
    const news = selectNews(context, name, after, told);
    if (news.length === 0) break;
    const copies = news.map((fact) => toCopy(fact, now));
    const values = narrowedValues(context, name, copies);
    const { incarnation } = context.state;
    const delivery = { source: context.name, incarnation, copies, values };
    const answer = await lineage("deliver", delivery).catch(() => undefined);
    if (!answer) return false;
    subscribed = answer.subscribed;
    if (!answer.confirmed) {
      // A lineage that was deleted can confirm nothing, and once its hold is over it need not.
      const holdUntil = selectSubscriber(context, name)[0]?.holdUntil ?? 0;
      if (subscribed || !mayUnsubscribe(askedAt(), holdUntil)) return false;
      break;
    }
    after = news[HOLD_KEYS - 1]?.key;
  }
  context.transact(SERVICE, () => {
    const { sql } = context;
    sql.exec("delete from debts where lineage = ? and stamp <= ?", name, upTo);
    const [subscriber] = selectSubscriber(context, name);
    if (subscriber && !subscribed && mayUnsubscribe(askedAt(), subscriber.holdUntil)) {
      sql.exec("delete from subscriptions where lineage = ?", name);
      sql.exec("delete from subscribers where lineage = ?", name);
    } else {
      sql.exec("update subscribers set told = ?1 where lineage = ?2 and told < ?1", upTo, name);
    }
  });
  return true;
}

/** The current values of those of these facts that the lineage has narrow pins on. */
function narrowedValues(
  context: SourceContext,
  lineage: string,
  copies: { key: string }[],
): SentValue[] | undefined {
  const narrowed = context.sql.exec<{ key: string }>(
    "select key from subscriptions where lineage = ? and key in (select value from json_each(?)) and narrowed",
    lineage,
    JSON.stringify(copies.map(({ key }) => key)),
  );
  const wanted = Array.from(narrowed, ({ key }) => ({ key, generations: [], after: 0 }));
  return wanted.length > 0 ? valuesFor(context, wanted) : undefined;
}

/**
 * Whether a lineage that said it needs nothing may be forgotten. Not if it
 * had a hold when it was asked, or has taken one since: it may be about to publish on it.
 */
function mayUnsubscribe(askedAt: number, holdUntil: number): boolean {
  return holdUntil <= askedAt;
}
