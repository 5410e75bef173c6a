// Time to settle a change with 10 holders, as idle subscribers grow.
// npm run build && node bench/sources-settle.mjs [100 1000 10000]
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startCountingService, times } from "./support/sources.mjs";

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000, 10_000];
const HOLDERS = 10;
const ROUNDS = 20;
const WARM_UP = 3;
const HOLD_MS = 5000;
const ALLOWED_RATIO = 2;
const EFFECT = { effect: {}, target: "payments", operation: "refund" };

const service = await startCountingService();
const { stillholds } = service;
const plan = (id, dependencies) => ({ id, kind: "plan", payload: {}, dependencies });
const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

try {
  const cases = SIZES.map((idle) => ({
    idle,
    source: stillholds.source(`policy-${idle}`),
    generation: 1,
    ms: [],
  }));
  for (const { source } of cases) {
    await source.put({ kind: "push", holdMs: HOLD_MS });
    for (const key of ["limit", "steady"]) await source.set(key, { version: "v1", value: 1 });
  }
  // The plan on the steady key keeps a lineage subscribed once its other plan is stale.
  await times(Math.max(...SIZES), (index) => {
    const artifacts = cases
      .filter(({ idle }) => index < idle)
      .flatMap(({ source: { name } }) =>
        ["limit", "steady"].map((key) =>
          plan(`${name}/${key}`, [{ source: name, key, generation: 1 }]),
        ),
      );
    return stillholds.lineage(`idle-${index}`).batch({ artifacts });
  });
  console.log(`Subscribed after ${Math.round(process.uptime())} s.`);
  await sleep(HOLD_MS + 2000);
  await service.takeCounts();

  // The sizes take turns. One process runs every object here, so they share the load of the catching up.
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const one of cases) {
      const { source, generation } = one;
      const holders = [];
      await times(HOLDERS, async (index) => {
        const lineage = stillholds.lineage(`holder-${one.idle}-${index}`);
        const draft = plan(`plan-${round}`, [{ source: source.name, key: "limit", generation }]);
        holders.push({ lineage, artifact: await lineage.artifacts.publish(draft) });
      });
      const start = performance.now();
      await source.observe({
        key: "limit",
        version: `v${++one.generation}`,
        value: 1,
        expectedGeneration: generation,
      });
      if (round >= WARM_UP) one.ms.push(performance.now() - start);
      for (const { lineage, artifact } of holders) {
        assert.equal((await lineage.gate({ artifact, ...EFFECT })).code, "artifact_stale");
      }
    }
  }

  const rows = [];
  for (const { idle, source, ms } of cases) {
    const { subscribers, holders } = await source.status();
    assert.equal(subscribers, idle + HOLDERS);
    const median = quantile(ms, 0.5);
    const ratio = median / quantile(cases[0].ms, 0.5);
    rows.push({
      idle,
      holders,
      "median ms": +median.toFixed(1),
      "p90 ms": +quantile(ms, 0.9).toFixed(1),
      ratio: +ratio.toFixed(2),
    });
  }
  console.table(rows);
  console.log("Most subrequests in one invocation:", await service.takeCounts());
  if (rows.some(({ ratio }) => ratio > ALLOWED_RATIO)) process.exitCode = 1;
} finally {
  await service.stop();
}
