import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { api, newKey, newLineage, ok, sdk, verdict, withPlan } from "#test/support/workerd/api.ts";

const { operations } = sdk();

test("decisions are listed newest first, in pages, with their outcomes", async () => {
  const { lineage, plan } = await withPlan();
  const first = await ok(lineage.gateOnce(plan, { onceKey: "once" }));
  await ok(lineage.post(`/leases/${first.leaseId}/outcome`, { outcome: "done" }));
  const second = (await lineage.gateOnce(plan, { onceKey: "once" })).body;
  const third = await ok(lineage.gate(await lineage.lease(plan)));

  const page = await operations.decisions(lineage.name, { limit: 2 });
  expect(page.decisions).toMatchObject([
    { id: third.decisionId, allowed: true, key: { name: "admin" }, target: "production" },
    { id: second.decisionId, allowed: false, code: "effect_already_used" },
  ]);
  expect(await operations.decisions(lineage.name, { after: page.next })).toMatchObject({
    decisions: [{ id: first.decisionId, reported: { outcome: "done" } }],
    next: null,
  });
  const denied = await operations.decisions(lineage.name, { verdict: "denied" });
  expect(denied.decisions.map(({ id }) => id)).toEqual([second.decisionId]);
});

test("explain names every fact of the closure as it was pinned, not as it is now", async () => {
  const lineage = newLineage();
  for (const key of ["policy", "order", "weather", "unused"])
    await lineage.observe(key, `${key}-1`);
  const aside = await lineage.publish("aside", ["unused"]);
  const review = await lineage.publish("review", ["order"]);
  const plan = await lineage.publish("plan", [
    "policy",
    review,
    { key: "weather", generation: 1, required: false },
    { artifact: aside.id, revision: 1, required: false },
  ]);
  const key = await newKey(["gate"], { name: "refund-agent" });
  const { decisionId } = await ok(lineage.gateOnce(plan, {}, { key }));
  await lineage.observe("order", "order-2");

  const { decision, facts, revisions, complete } = await operations.explain(decisionId);
  expect(decision).toMatchObject({ lineage: lineage.name, key: { name: "refund-agent" } });
  expect(revisions.map(({ artifact }) => artifact.id)).toEqual(["plan", "review"]);
  expect(facts.map((fact) => [fact.version, fact.required, fact.pinnedBy.id])).toEqual([
    ["policy-1", true, "plan"],
    ["weather-1", false, "plan"],
    ["order-1", true, "review"],
  ]);
  expect(complete).toBe(true);

  await env.DB.prepare("delete from events where subject = ?").bind(review.closureDigest).run();
  expect((await operations.explain(decisionId)).complete).toBe(false);
});

test("a closure deeper than a page is explained whole", async () => {
  const lineage = newLineage();
  await lineage.observe("root", "v1");
  const step = (n) => lineage.draft(`s${n}`, [n ? { id: `s${n - 1}`, revision: 1 } : "root"]);
  for (const from of [0, 600]) {
    const artifacts = Array.from({ length: 600 }, (_, n) => step(from + n));
    await ok(lineage.post("/batch", { artifacts }));
  }
  const { decisionId } = await ok(lineage.gateOnce({ id: "s1199", revision: 1 }));
  const { revisions, facts, complete } = await operations.explain(decisionId);
  expect([revisions.length, facts.length, complete]).toEqual([1200, 1, true]);
});

test("a reference finds its decisions in the lineages that the key reaches, and no others", async () => {
  const reference = `ticket ${crypto.randomUUID()}`;
  const [mine, theirs] = [await withPlan(), await withPlan()];
  const own = await ok(mine.lineage.gateOnce(mine.plan, { reference }));
  const other = await ok(theirs.lineage.gateOnce(theirs.plan, { reference }));
  await Promise.all([mine.lineage.history(), theirs.lineage.history()]);
  const key = await newKey(["read"], { prefixes: [mine.lineage.name] });
  const found = async (client) =>
    (await Array.fromAsync(client.operations.findDecisions({ reference }))).map(({ id }) => id);

  expect((await found(sdk())).sort()).toEqual([own.decisionId, other.decisionId].sort());
  expect(await found(sdk(key))).toEqual([own.decisionId]);
  const explain = (id, key) => verdict(api("GET", `/v1/decisions/${id}`, undefined, { key }));
  expect(await explain(other.decisionId, key)).toBe("decision_not_found");
  expect(await explain(own.decisionId, await newKey(["gate"]))).toBe("forbidden");
});

test("a lookup says when it may lack the newest decisions", async () => {
  const reference = `ticket ${crypto.randomUUID()}`;
  const { lineage, plan } = await withPlan();
  async function look(query) {
    let warned = false;
    const onMayLackNewest = () => {
      warned = true;
    };
    const found = await Array.fromAsync(operations.findDecisions(query, { onMayLackNewest }));
    return [found.length, warned];
  }
  await ok(lineage.gateOnce(plan, { reference }));
  expect(await look({ reference, lineage: lineage.name })).toEqual([1, false]);
  expect(await look({ reference })).toEqual([1, true]);

  await env.DB.exec(
    "create trigger refuse before insert on events begin select raise(abort, 'full'); end",
  );
  try {
    await ok(lineage.gateOnce(plan, { reference }));
    expect(await look({ reference, lineage: lineage.name })).toEqual([1, true]);
    expect((await operations.decisions(lineage.name)).mayLackNewest).toBe(true);
  } finally {
    await env.DB.exec("drop trigger refuse");
  }
  expect(await look({ reference, lineage: lineage.name })).toEqual([2, false]);
});
