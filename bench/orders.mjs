// What one order costs in a lineage of its own, from its first fact until nothing more happens to it:
// the rows that SQLite and D1 say they wrote, and the bytes that the object says it holds.
import { startStillholds } from "./support/services.mjs";

const TARGETS = { rows: 80, liveKiB: 96, leftKiB: 32 };
const ORDERS = 20;
const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;
const ACTION = { effect: { order: 42, cents: 1200 }, target: "shop", operation: "refund" };

const CASES = [
  { name: "Expired by the deployment's default", defaultMs: WEEK_MS },
  {
    name: "Expired by its own setting",
    before: (order) => order.configure({ expireAfterIdleMs: WEEK_MS }),
  },
  { name: "Deleted", end: (order, admin) => admin.operations.deleteLineage(order.name) },
  { name: "Kept, and swept", isKept: true },
  {
    name: "Retired, kept, and swept",
    isKept: true,
    end: (order, _, plan) => order.artifacts.retire(plan),
  },
  {
    name: "Expired by the default, with 10 s between its calls",
    defaultMs: WEEK_MS,
    pauseMs: 10_000,
  },
];

for (const { name, defaultMs = 0, before, end, isKept, pauseMs = 0 } of CASES) {
  const service = await startStillholds({
    entry: "counting-worker.js",
    settings: { STILLHOLDS_EXPIRE_AFTER_IDLE_MS: String(defaultMs) },
  });
  try {
    const { admin } = service;
    let total = {};
    const pass = async (object, ms) => {
      const taken = await service.json("PATCH", `/${object}/take`, ms);
      for (const [where, rows] of Object.entries(taken.rows))
        total[where] = (total[where] ?? 0) + rows;
      return taken;
    };
    const policy = admin.source("policy");
    await policy.put({ kind: "push" });
    const setPolicy = (value, expectedGeneration) =>
      policy.observe({ key: "refunds", version: `v${value}`, value, expectedGeneration });
    await setPolicy(1);
    await pass("source/policy", DAY_MS);
    total = {};

    let live;
    let left;
    for (let count = 0; count < ORDERS; count++) {
      const order = admin.lineage(`order-${count}`);
      const wait = (ms) => pass(`lineage/${order.name}`, ms);
      await before?.(order);
      const value = { id: count, status: "delivered", cents: 1200 };
      await order.facts.observe({ key: "order", version: "v1", value });
      await wait(pauseMs);
      const plan = await order.artifacts.publish({
        id: "refund",
        kind: "plan",
        payload: ACTION.effect,
        dependencies: [
          { key: "order", generation: 1 },
          { source: "policy", key: "refunds", generation: 1 },
        ],
      });
      await wait(pauseMs);
      const decision = await order.gate({
        artifact: plan,
        ...ACTION,
        onceKey: "refund",
        reference: order.name,
      });
      if (!decision.allowed) throw new Error(decision.detail);
      await wait(pauseMs);
      await order.leases.report(decision.leaseId, "done");
      live = await wait(1000);
      await end?.(order, admin, plan);
      left = await wait(60 * DAY_MS);
      if (left.armed) throw new Error(`${order.name} still has an alarm.`);
      const exists = await order.status().then(Boolean, ({ code }) => code !== "lineage_not_found");
      if (exists !== Boolean(isKept)) throw new Error(`${order.name} did not end as it should.`);
    }
    // A source forgets the lineages that are gone at its next change.
    if (!isKept) await setPolicy(2, 1);
    await pass("source/policy", DAY_MS);

    const each = (rows) => (rows / ORDERS).toFixed(1);
    const verdict = (value, most) => `at most ${most}: ${value <= most ? "met" : "MISSED"}`;
    const { lineage, source, alarms, d1, read } = total;
    const rows = lineage + source + alarms + d1;
    const [liveKiB, leftKiB] = [live.bytes / 1024, left.bytes / 1024];
    console.log(
      `${name}: ${each(rows)} rows written (lineage ${each(lineage)}, source ${each(source)}, alarms ${each(alarms)}, ` +
        `D1 ${each(d1)}; ${verdict(rows / ORDERS, TARGETS.rows)}), ${each(read)} read in the objects. ` +
        `${liveKiB} KiB in use (${verdict(liveKiB, TARGETS.liveKiB)}), ${leftKiB} KiB at the end` +
        (isKept ? "." : ` (${verdict(leftKiB, TARGETS.leftKiB)}).`),
    );
  } finally {
    await service.stop();
  }
}
