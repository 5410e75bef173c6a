// The rows billed for one decision, as SQLite and D1 count them, from the call until its lease is dropped.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { grow, planOnFacts, startStillholds } from "./support/services.mjs";

const TARGET = 10;
const PAST_EVERY_LEASE_MS = 30 * 86_400_000;
const ACTION = { effect: { order: 42, cents: 1200 }, target: "shop", operation: "refund" };

const gate = (lineage, artifact, more) => lineage.gate({ artifact, ...ACTION, ...more });
const named = () => ({ onceKey: randomUUID(), reference: randomUUID() });

/** A name, how many decisions, whether each waits for the last one's history to ship, and the decision. */
const CASES = [
  ["A one-call gate", 1000, false, gate],
  [
    "With a onceKey and a reference",
    1000,
    false,
    (lineage, artifact) => gate(lineage, artifact, named()),
  ],
  [
    "A lease, then its gate",
    1000,
    false,
    async (lineage, artifact) =>
      lineage.leases.gate((await lineage.leases.acquire({ artifact, ...ACTION })).lease, {
        effect: ACTION.effect,
      }),
  ],
  [
    "With a onceKey, a reference and its outcome",
    1000,
    false,
    async (lineage, artifact) =>
      lineage.leases.report((await gate(lineage, artifact, named())).leaseId, "done"),
  ],
  ["A one-call gate on a quiet lineage", 20, true, gate],
];

for (const [name, decisions, quiet, decide] of CASES) {
  const service = await startStillholds({ entry: "counting-worker.js" });
  try {
    const lineage = service.admin.lineage("counted");
    const take = (skipMs) => service.json("PATCH", "/lineage/counted/take", skipMs);
    const shipped = async () => {
      while ((await lineage.status()).history.pending > 0) await sleep(50);
    };
    const artifact = await planOnFacts(lineage, 3);
    await grow(lineage);
    await shipped();
    await take(0);
    const d1Bytes = async () => (await service.d1.prepare("select 1").run()).meta.size_after;
    const before = await d1Bytes();
    for (let count = 0; count < decisions; count++) {
      await decide(lineage, artifact);
      if (quiet) await shipped();
    }
    await shipped();
    const grown = (await d1Bytes()) - before;
    const { lineage: object, alarms, d1 } = (await take(PAST_EVERY_LEASE_MS)).rows;
    const leases = await service.json("PATCH", "/lineage/counted/leases", null);
    if (object === 0 || d1 === 0) throw new Error("Nothing was counted.");
    // A lease whose onceKey awaits an outcome is kept, and costs one more row whenever it goes.
    const each = (rows) => (rows / decisions).toFixed(2);
    const total = (object + leases + alarms + d1) / decisions;
    console.log(
      `${name}: ${total.toFixed(2)} rows (object ${each(object + leases)}, alarms ${each(alarms)}, D1 ${each(d1)}; ` +
        `at most ${TARGET}: ${total <= TARGET ? "met" : "MISSED"}), ${Math.round(grown / decisions)} bytes of D1.`,
    );
  } finally {
    await service.stop();
  }
}
