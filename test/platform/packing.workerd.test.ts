import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { canonicalJson } from "#core/digest.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { unpacked } from "#platform/history/packing.ts";
import { api, newKey, ok, sdk, withPlan } from "#test/support/workerd/api.ts";
import { countingD1 } from "#test/support/workerd/databases.ts";

const size = async () => (await env.DB.prepare("select 1").run()).meta.size_after;

test("a decision takes at most 600 bytes of D1", async () => {
  const { lineage, plan } = await withPlan();
  const key = await newKey(["gate"]);
  await lineage.history();
  const before = await size();
  for (let n = 0; n < 300; n++)
    await ok(lineage.gateOnce(plan, { callId: crypto.randomUUID() }, { key }));
  expect(verifyChain(await lineage.history())).toMatchObject({ ok: true, head: { seq: 302 } });
  expect(((await size()) - before) / 300).toBeLessThanOrEqual(600);
});

test("a row that was packed in format 1 always reads", () => {
  const body = [...Buffer.from("01831510f80b0bc3da5812fc8023d4b1f8ab961c270300", "hex")];
  const row = {
    stream: "lineage/a",
    seq: 2,
    type: "gate.allowed",
    at: 1,
    subject: "dec_1",
    reference: "r",
    body,
  };
  expect(unpacked(row).body).toBe(
    '{"approval":{"approvedBy":[{"askedAt":1}]},"at":"1970-01-01T00:00:00.001Z","data":{"assurance":"declared","decisionId":"dec_1"},"seq":2,"stream":"lineage/a","type":"gate.allowed"}',
  );
});

test("any text comes back as it went, whatever D1 makes of the columns", async () => {
  const texts = [
    "",
    "007",
    "注文 🙂",
    'a"\\b',
    "a\u0000b",
    "a\ud800b",
    "é".repeat(3900),
    "x".repeat(5000),
  ];
  const stream = { kind: "source", name: "texts" };
  const events = texts.map((text, index) => ({
    ...{ seq: index + 1, type: "fact.changed", at: Date.now(), hash: "h" },
    ...{ subject: text, reference: text, body: JSON.stringify({ text }) },
  }));
  await d1History(env).append(stream, events);
  const read = await d1History(env).read(stream, 0, 100);
  expect(read.events.map(({ body }) => body)).toEqual(events.map(({ body }) => body));
});

test("rows stored as text read whole beside packed ones", async () => {
  const { lineage, plan } = await withPlan();
  const reference = crypto.randomUUID();
  const old = await ok(lineage.gateOnce(plan, { reference }));
  const before = await lineage.history();
  for (const { hash, ...event } of before)
    await env.DB.prepare("update events set body = ? where hash = ?")
      .bind(canonicalJson(event), hash)
      .run();
  await ok(lineage.post(`/leases/${old.leaseId}/outcome`, { outcome: "done" }));
  const after = await lineage.history();
  expect([after.slice(0, -1), verifyChain(after).ok]).toEqual([before, true]);
  expect(await sdk().operations.explain(old.decisionId)).toMatchObject({
    complete: true,
    decision: { reference, reported: { outcome: "done" } },
  });
});

test.each([
  ["rare", 3],
  ["common", 200],
])("a page of denials reads a few rows for each, when they are %s", async (_, denials) => {
  const { lineage, plan } = await withPlan();
  for (let n = 0; n <= denials; n++) await lineage.gateOnce(plan, { onceKey: "once" });
  const { seq } = (await lineage.history()).at(-1);
  // The denials are moved behind 25,000 other events, and the lineage is told that it wrote those.
  await env.DB.prepare(
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < 25000)
     insert into events (stream, seq, type, at, hash, body) select ?, ? + i, 'fact.changed', 1, 'h', '{}' from n`,
  )
    .bind(`lineage/${lineage.name}`, seq)
    .run();
  await lineage.sql("update stream set shipped_seq = ?, shipped_hash = 'h'", seq + 25_000);
  await lineage.abort();

  const count = { read: 0, written: 0 };
  const bindings = { ...env, DB: countingD1(env.DB, count) };
  const page = await ok(
    api("GET", `${lineage.base}/decisions?verdict=denied&limit=20`, undefined, { bindings }),
  );
  expect([page.decisions.length, page.next === null]).toEqual([
    Math.min(denials, 20),
    denials <= 20,
  ]);
  expect(count.read).toBeGreaterThan(0);
  expect(count.read).toBeLessThanOrEqual(3 * 20);
});
