// What narrow pins cost, at the gate and at a change. NARROW_PINS=200 runs it at a small size.
import { inTurns, report, throughput, timed } from "./support/load.mjs";
import { drained, publishMany, startStillholds } from "./support/services.mjs";

const PINS = Number(process.env.NARROW_PINS ?? 10_000);
const CONDITIONS = PINS / 10;
const LOAD = { connections: 32, ms: Math.min(3000, PINS) };
const ROUNDS = 5;
/** A request's CPU time on the Paid plan. The time measured here also has the HTTP call in it. */
const REQUEST_MS = 30_000;

const items = Array.from({ length: 20 }, (_, index) => ({ sku: `sku-${index}`, cents: 500 }));
const order = (note) => ({ balance: 900, items, note });

const service = await startStillholds();

/** A lineage with the fact `order`, and a function that changes its note and expects a stale count. */
async function withOrder(name) {
  const lineage = service.admin.lineage(name);
  let generation = 0;
  async function change(expected) {
    const { staleCount } = await lineage.facts.observe({
      key: "order",
      version: `v${generation + 1}`,
      value: order(generation),
      expectedGeneration: generation++,
    });
    if (staleCount !== expected) throw new Error(`${staleCount} went stale, not ${expected}.`);
    return generation;
  }
  await change(0);
  return { lineage, change };
}

async function gateOn(name, narrowing) {
  const { lineage } = await withOrder(name);
  const dependencies = [{ key: "order", generation: 1, ...narrowing }];
  await lineage.artifacts.publish({ id: "plan", kind: "plan", payload: null, dependencies });
  const { url, key } = service;
  const finish = () => drained(lineage);
  return () => throughput({ url, key, path: `${lineage.base}/gate`, finish }, LOAD);
}

/** Times a change of the note under `count` revisions. Whole pins go stale, and are then put back. */
async function changeUnder(name, count, narrowingOf) {
  const { lineage, change } = await withOrder(name);
  await publishMany(lineage, count, (n) => [{ key: "order", generation: 1, ...narrowingOf?.(n) }]);
  return async () => {
    let generation;
    const ms = await timed(async () => {
      generation = await change(narrowingOf ? 0 : count);
    });
    await drained(lineage);
    if (narrowingOf) return ms;
    const moved = `update fact_edges set generation = ${generation}`;
    await service.sql(lineage, "update revisions set cause = null", moved);
    return ms;
  };
}

try {
  const narrowing = { except: ["/note"], while: "value.balance >= 40" };
  const rates = await inTurns(
    { narrow: await gateOn("narrow", narrowing), whole: await gateOn("whole", {}) },
    ROUNDS,
  );
  report("Gate on a narrow pin, against a whole one", "a second", rates.narrow, rates.whole, {
    atLeast: 0.9,
  });

  const ms = await inTurns(
    {
      shared: await changeUnder("shared", PINS, () => narrowing),
      invalidated: await changeUnder("invalidated", PINS),
      different: await changeUnder("different", CONDITIONS, (n) => ({
        while: `value.balance + ${n} >= pinned.balance && value.items.all(item, item.cents > 0)`,
      })),
    },
    ROUNDS,
  );
  report(
    `A harmless change under ${PINS.toLocaleString("en")} pins that share a narrowing, against invalidating them`,
    "ms",
    ms.shared,
    ms.invalidated,
    { atMost: 1 },
  );
  report(
    `A harmless change under ${CONDITIONS.toLocaleString("en")} different conditions, against a request's CPU time`,
    "ms",
    ms.different,
    REQUEST_MS,
    { atMost: 1 },
  );
} finally {
  await service.stop();
}
