// docs/monitoring.md states these costs.

import { env } from "cloudflare:workers";
import { drizzle } from "drizzle-orm/d1";
import { expect, test } from "vitest";
import { ADMIN_KEY, advanceClock, newLineage, send } from "#test/support/workerd/api.ts";
import { withAgent } from "#test/support/workerd/approvals.ts";
import { countingD1 } from "#test/support/workerd/databases.ts";
import { catchUp } from "#worker/overview/tally.ts";

async function rowsOf(work) {
  const count = { read: 0, written: 0 };
  await work(countingD1(env.DB, count));
  return count;
}

function expectAbout({ read, written }, rows, mostWritten = 0) {
  expect(Math.abs(read - rows)).toBeLessThanOrEqual(20);
  expect(written).toBeLessThanOrEqual(mostWritten);
}

const counting = () => rowsOf((DB) => catchUp(drizzle(DB), Date.now()));

const asking = (path) =>
  rowsOf(async (DB) => {
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    const request = new Request(`https://stillholds.test${path}`, { headers });
    expect((await send(request, { ...env, DB })).status).toBe(200);
  });

const repeated = (times, statement, ...values) =>
  env.DB.prepare(
    `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${times}) ${statement}`,
  )
    .bind(...values)
    .run();

test("with every period in use, counting and asking cost the rows that the manual says", async () => {
  const lineage = newLineage();
  await lineage.observe("policy", "v1");
  const plan = await lineage.publish("plan", ["policy"]);
  await lineage.observe("policy", "v2");
  await lineage.gateOnce(plan);
  const denial = (await lineage.history()).at(-1);
  let batch = 0;
  const add = (times, type, stepMs = 0) =>
    repeated(
      times,
      `insert into events (stream, seq, type, at, hash, body)
       select ?1, n, ?2, ?3 - n * ?4, '', replace(?5, '"policy"', '"policy' || (n % 25) || '"') from copies`,
      `lineage/copy-${++batch}`,
      type,
      Date.now(),
      stepMs,
      JSON.stringify(denial),
    );
  await add(60, "gate.denied", 60_000);
  await add(24, "gate.denied", 3_600_000);
  await counting();
  expect(await counting()).toEqual({ read: 3, written: 0 });
  advanceClock(60_000);
  await add(4000, "gate.allowed");
  expectAbout(await counting(), 4000, 6);
  await add(300, "gate.denied");
  expectAbout(await counting(), 4 * 300, 6);
  expectAbout(await asking("/v1/overview"), 60 + 2 * 20);
  expectAbout(await asking("/v1/overview?window=day"), 24 + 2 * 20);
  expectAbout(await asking("/metrics"), 0);

  const { lineage: asker, ask } = await withAgent();
  await ask();
  await asker.history();
  await counting();
  await repeated(
    499,
    "insert into open_approvals select id || n, lineage, state, asked_at, expires_at, record from copies, open_approvals",
  );
  await repeated(
    1000,
    "insert into directory select 'lineage', 'copy-' || n, iif(n <= 100, 1, 2), '{}' from copies",
  );
  expectAbout(await asking("/v1/overview"), 60 + 2 * 20 + 101);
  expectAbout(await asking("/metrics"), 500 + 100);
  expectAbout(await asking("/v1/directory"), 1000, 1);
  expectAbout(await asking("/v1/lineages?only=troubled&limit=1000"), 100);
});
