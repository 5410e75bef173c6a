import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { digest } from "#core/digest.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { closureDigest, contentDigest } from "#core/revision.ts";
import { api, newKey, newLineage, ok, sdk, verdict } from "#test/support/workerd/api.ts";
import { DAY, pass, rows } from "#test/support/workerd/time.ts";

const ENOUGH = { while: "value.balance >= 40" };
const NOT_NOTE = { except: ["/note"] };

/** A lineage with the fact `order`. `set` changes parts of it, and `on` pins it as it is now. */
async function withOrder() {
  const lineage = newLineage();
  let value = { balance: 900, note: "a" };
  let versions = 0;
  const set = (change) => {
    value = { ...value, ...change };
    return lineage.observe("order", `v${++versions}`, { value });
  };
  await set({});
  const on = (narrowing) => ({ ...lineage.pin("order"), ...narrowing });
  return { lineage, set, on };
}
const gate = (lineage, plan, more?) => verdict(lineage.gateOnce(plan, more));
const isSound = async (lineage) =>
  expect((await ok(lineage.post("/integrity"))).problems).toEqual([]);

test("a harmless change leaves a narrow pin fresh, and a harmful one says what changed", async () => {
  const { lineage, set, on } = await withOrder();
  const plan = await lineage.publish("plan", [on(ENOUGH)]);
  const whole = await lineage.publish("whole", ["order"]);
  const step = await lineage.publish("step", [plan]);
  const lease = await lineage.lease(step);
  expect((await set({ note: "b" })).staleCount).toBe(1);
  expect(await gate(lineage, step)).toBe("allowed");
  expect((await lineage.gateOnce(whole)).body.detail).toContain('from v1 to v2: /note "a" → "b".');

  expect((await set({ balance: 12, note: "a" })).staleCount).toBe(2);
  const sentence = '"order" changed: /balance 900 → 12, and "value.balance >= 40" no longer holds';
  const diff = [{ path: "/balance", from: 900, to: 12 }];
  for (const _ of ["as it dies", "once it is dead"]) {
    expect((await lineage.gate(lease)).body).toMatchObject({
      code: "lease_stale",
      detail: `"step" revision 1 is stale: ${sentence}.`,
      changed: [{ key: "order", failure: "condition_false", diff }],
    });
  }
  expect(await lineage.read(step)).toMatchObject({
    changed: [{ diff }],
    path: [{}, { id: "plan" }],
  });
  const { items } = await ok(lineage.get("/reconciliation"));
  expect(items[0]).toMatchObject({ reason: sentence, cause: { diff } });

  await set({ balance: 900 });
  expect((await lineage.gateOnce(plan)).body.detail).toContain(sentence);
  await isSound(lineage);
});

test("every pin of a fact must hold, at whichever generation it was made", async () => {
  const { lineage, set, on } = await withOrder();
  const early = on({ while: "value.balance >= pinned.balance - 100" });
  await set({ balance: 850 });
  const both = await lineage.publish("both", [early, on({ fields: ["/note"] })]);
  const mixed = await lineage.publish("mixed", [early, "order"]);
  const optional = await lineage.publish("optional", [on(ENOUGH), on({ required: false })]);
  expect([both.status, mixed.status]).toEqual(["fresh", "fresh"]);
  expect((await set({ balance: 820 })).staleCount).toBe(1);
  expect((await lineage.read(mixed)).dependencies).toMatchObject([
    { generation: 1, while: early.while, status: "fresh" },
    { generation: 2, status: "stale" },
  ]);
  expect((await set({ balance: 790 })).staleCount).toBe(1);
  expect(await gate(lineage, both)).toBe("artifact_stale");
  expect(await gate(lineage, optional)).toBe("allowed");
  await isSound(lineage);
});

test("between a read and its publication, a harmful change counts even if it was undone", async () => {
  const { lineage, set, on } = await withOrder();
  const read = on(NOT_NOTE);
  await set({ note: "b" });
  expect((await lineage.publish("early", [read])).status).toBe("fresh");
  const later = on(ENOUGH);
  await set({ balance: 12 });
  await set({ balance: 900 });
  expect((await lineage.publish("late", [later])).status).toBe("stale");
  expect((await lineage.publish("again", [read])).status).toBe("stale");
});

describe("a pin that cannot be judged denies", () => {
  const many = Array.from({ length: 2000 }, (_, n) => n);
  test.each([
    ["a missing part", ENOUGH, { value: {} }, "condition_failed"],
    ["another type", ENOUGH, { value: { balance: "900" } }, "condition_failed"],
    [
      "no boolean",
      { while: "value.balance > 40 ? dyn(true) : value.note" },
      { value: { balance: 1, note: "true" } },
      "condition_failed",
    ],
    ["the budget", { while: "value.all(a, value.all(b, true))" }, { value: many }, "over_budget"],
    [
      "a digest alone",
      { while: "true" },
      { value: undefined, digest: digest("value", 1) },
      "no_value",
    ],
    ["a dispute", { while: "true" }, { version: "v1", value: 1 }, undefined],
    [
      "a revocation",
      { while: "true" },
      { version: undefined, value: undefined, status: "revoked" },
      undefined,
    ],
  ])("after %s", async (_, narrowing, write, failure) => {
    const { lineage, on } = await withOrder();
    const read = on(narrowing);
    const plan = await lineage.publish("plan", [read]);
    expect(plan.status).toBe("fresh");
    await lineage.observe("order", "v2", write);
    const { body } = await lineage.gateOnce(plan);
    expect([body.code, body.changed[0].failure]).toEqual(["artifact_stale", failure]);
    await lineage.observe("order", "v3", { value: { balance: 900 } });
    const other = { ...read, while: `(${read.while})` };
    expect((await lineage.publish("late", [other])).status).toBe("stale");
    await isSound(lineage);
  });

  test("from its birth, on a fact that has no value until one is given", async () => {
    const lineage = newLineage();
    const value = { balance: 900 };
    await lineage.observe("order", "v1", { value: undefined, digest: digest("value", value) });
    const pin = { ...lineage.pin("order"), ...ENOUGH };
    const { cause } = await lineage.publish("plan", [pin]);
    expect(cause).toMatchObject({ failure: "no_value" });
    await lineage.observe("order", "v1", { value });
    expect((await lineage.publish("plan", [pin])).status).toBe("fresh");
    await isSound(lineage);
  });

  test("while its fact is suspect", async () => {
    const { lineage, on } = await withOrder();
    const plan = await lineage.publish("plan", [on(ENOUGH)]);
    await lineage.observe("order", undefined, { status: "suspect" });
    expect(await gate(lineage, plan)).toBe("dependency_unverified");
  });
});

test.each([
  [{ fields: ["/balanse"] }, 422, 'no part "/balanse"'],
  [{ fields: ["balance"] }, 400, "dependencies.0.fields.0"],
  [{ fields: ["/balance"], except: ["/note"] }, 400, "one or the other"],
  [{ while: "value.balance >" }, 400, "at character 16"],
])("%j is refused, and nothing is stored", async (narrowing, status, words) => {
  const { lineage, on } = await withOrder();
  const answer = await lineage.post("/artifacts", lineage.draft("plan", [on(narrowing)]));
  expect([answer.status, answer.body.detail]).toEqual([status, expect.stringContaining(words)]);
  expect(await rows(lineage, "narrow_pins")).toBe(0);
});

test("a read is checked against each pin of its fact", async () => {
  const { lineage, set, on } = await withOrder();
  const whole = await lineage.publish("whole", ["order"]);
  const parent = await lineage.publish("parent", [on({ fields: ["/note"] })]);
  const plan = await lineage.publish("plan", [parent, on(ENOUGH)]);
  const reading = (artifact, read) =>
    gate(lineage, artifact, { reads: [{ key: "order", ...read }] });
  expect(await reading(whole, { value: { note: "a", balance: 900 } })).toBe("allowed");
  expect(await reading(whole, { value: null })).toBe("lease_stale");
  expect(await reading(plan, { value: { note: "a", balance: 41 } })).toBe("allowed");
  expect(await reading(plan, { value: { note: "b", balance: 900 } })).toBe("lease_stale");
  const reads = [{ key: "order", value: { note: "a", balance: 12 } }];
  expect((await lineage.gateOnce(plan, { reads })).body).toMatchObject({
    detail: '"order" changed: /balance 900 → 12, and "value.balance >= 40" no longer holds.',
    next: expect.stringContaining("Observe the fact"),
  });
  await set({ balance: 800 });
  const versions = ["v1", "v2", "v3"].map((version) => reading(plan, { version }));
  expect(await Promise.all(versions)).toEqual(["lease_stale", "allowed", "lease_stale"]);
});

test("a narrowing is part of the closure digest, and a whole pin's digest has no trace of it", async () => {
  const { lineage, on } = await withOrder();
  const pin = { source: null, key: "order", generation: 1 };
  const read = { ...pin, digest: digest("value", { balance: 900, note: "a" }) };
  const narrowing = digest("narrowing", { whileDigest: digest("condition", ENOUGH.while) });
  for (const [id, given, fact] of [
    ["whole", {}, read],
    ["narrow", ENOUGH, { ...read, narrowing }],
  ]) {
    const { payloadDigest, ...plan } = await lineage.publish(id, [on(given)]);
    const content = contentDigest(payloadDigest, null);
    const parts = { lineage: lineage.name, id, revision: 1, contentDigest: content, parents: [] };
    expect(plan.closureDigest).toBe(closureDigest({ ...parts, facts: [fact] }));
  }
});

test("carrying forward keeps what was first read, so small steps do not add up", async () => {
  const { lineage, set, on } = await withOrder();
  await lineage.publish("plan", [on({ while: "value.balance >= pinned.balance - 100" })]);
  const carry = () => lineage.post("/artifacts/plan/carry-forward");
  await set({ balance: 1 });
  expect((await carry()).body.detail).toContain("does not hold now");
  await set({ balance: 840 });
  const { artifact } = await ok(carry());
  expect((await lineage.read(artifact)).dependencies).toMatchObject([
    { generation: 1, status: "fresh" },
  ]);
  await set({ balance: 810 });
  expect(await gate(lineage, artifact)).toBe("allowed");
  await set({ balance: 780 });
  expect(await gate(lineage, artifact)).toBe("artifact_stale");
  await isSound(lineage);
});

test("explain shows a narrow pin and the version that it was last judged on", async () => {
  const { lineage, set, on } = await withOrder();
  const plan = await lineage.publish("plan", [on({ ...NOT_NOTE, ...ENOUGH })]);
  await ok(lineage.gateOnce(plan));
  await set({ note: "b" });
  const { decisionId } = await ok(lineage.gateOnce(plan));
  await set({ note: "c" });
  await lineage.history();
  const { facts } = await ok(api("GET", `/v1/decisions/${decisionId}`));
  const whileDigest = digest("condition", ENOUGH.while);
  expect(facts).toMatchObject([
    { version: "v1", ...NOT_NOTE, whileDigest, judgedOn: { version: "v2", generation: 2 } },
  ]);
});

test("no value, diff or condition reaches history, a lease, a log or a key without read", async () => {
  const logs = ["log", "info", "warn", "error"].map((level) => vi.spyOn(console, level));
  const { lineage, set, on } = await withOrder();
  await set({ note: "SECRET-pinned" });
  const key = await newKey(["publish", "gate"]);
  const pins = [on({ while: "value.note != 'SECRET-condition' && value.balance > 0" }), "order"];
  const refused = await lineage.post("/artifacts", lineage.draft("plan", pins), { key });
  expect(refused.status).toBe(403);
  const plan = await lineage.publish("plan", pins);
  const [first, second] = [await lineage.lease(plan), await lineage.lease(plan)];
  const reads = [{ key: "order", value: { note: "SECRET-read" } }];
  expect(JSON.stringify((await lineage.gate(first, { reads })).body)).toContain("SECRET-read");
  await set({ note: "SECRET-new", balance: 0 });
  expect(JSON.stringify((await lineage.gate(second)).body)).toContain("SECRET-new");

  const answers = [
    await lineage.gate(first, { reads }, { key }),
    await lineage.gate(second, {}, { key }),
    await lineage.gateOnce(plan, {}, { key }),
    await lineage.post("/artifacts/plan/1/retire", {}, { key }),
  ];
  expect(answers[2].body.detail).toContain("the pin's condition no longer holds");
  const stored = [await lineage.history(), await lineage.sql("select * from leases")];
  const seen = JSON.stringify([answers, stored, logs.map((log) => log.mock.calls)]);
  for (const log of logs) log.mockRestore();
  expect(seen).not.toMatch(/SECRET|"diff"/);
});

test("a source's values are kept from a key that may read only the lineage", async () => {
  const lineage = newLineage();
  const source = `other-${crypto.randomUUID()}`;
  const observe = (version, n, expectedGeneration) => {
    const body = { key: "k", version, value: { n, note: "SECRET" }, expectedGeneration };
    return ok(api("POST", `/v1/sources/${source}/observations`, body));
  };
  await ok(api("PUT", `/v1/sources/${source}`, { kind: "push" }));
  await observe("v1", "SECRET-1");
  const pin = { source, key: "k", generation: 1, while: "value.n == 'SECRET-1'" };
  const plan = await lineage.publish("plan", [pin]);
  await observe("v2", "SECRET-2", 1);
  const ask = async (key?) => {
    const paths = ["/artifacts/plan/1", "/reconciliation", "/graph"];
    const answers = paths.map((path) => ok(lineage.get(path, { key })));
    const denial = (await lineage.gateOnce(plan, {}, { key })).body;
    const { records } = await ok(lineage.get("/export", { key }));
    return JSON.stringify([await Promise.all(answers), denial, records.map(({ value }) => value)]);
  };
  expect(await ask()).toContain('"to":"SECRET-2"');
  expect(await ask(await newKey(["admin"], { prefixes: [lineage.name] }))).not.toContain("SECRET");
});

test("the plan for one key holds only what that fact made stale", async () => {
  const { lineage, set, on } = await withOrder();
  await lineage.observe("policy", "v1");
  await lineage.publish("on-policy", ["policy", on(NOT_NOTE)]);
  await lineage.publish("step", [await lineage.publish("on-both", ["policy", "order"])]);
  await lineage.observe("policy", "v2");
  await set({ note: "b" });
  const idsFor = async (key) =>
    (await ok(lineage.get(`/reconciliation?key=${key}`))).items.map(({ artifact }) => artifact.id);
  expect(await idsFor("order")).toEqual(["on-both", "step"]);
  expect(await idsFor("policy")).toHaveLength(3);
  expect(await idsFor("other")).toEqual([]);
});

test("a past value stays while it is pinned or recent, and goes with the last revision that pins it", async () => {
  const { lineage, set, on } = await withOrder();
  const at = async (generation) =>
    (await ok(lineage.get(`/observations/order?generation=${generation}`))).observation;
  const plan = await lineage.publish("plan", [on(NOT_NOTE)]);
  await lineage.publish("newest", []);
  await set({ note: "b" });
  const unpinned = on(NOT_NOTE);
  await set({ note: "x".repeat(NARROWING_LIMITS.largeValueBytes) });
  for (let n = 0; n <= NARROWING_LIMITS.largeValueGenerations; n++) await set({ note: n });
  expect(await at(2)).toMatchObject({ version: "v2", status: "past", value: { note: "b" } });
  expect(await at(3)).not.toHaveProperty("value");
  expect((await lineage.get("/observations/order?generation=99")).status).toBe(404);

  await pass(lineage, 2 * DAY);
  expect((await at(1)).value).toEqual({ balance: 900, note: "a" });
  expect(await at(2)).not.toHaveProperty("value");
  await set({ note: "c" });
  expect(await gate(lineage, plan)).toBe("allowed");
  await ok(lineage.post("/artifacts/plan/1/retire"));
  await pass(lineage, 3 * DAY);
  await pass(lineage, 8 * DAY);
  expect(await at(1)).not.toHaveProperty("value");
  expect(await rows(lineage, "narrow_pins")).toBe(0);
  expect((await lineage.publish("late", [unpinned])).status).toBe("stale");
  await isSound(lineage);
});

test("an overflow counts all the pins that a change broke, and recovery marks the rest", async () => {
  const { lineage, set, on } = await withOrder();
  await ok(lineage.put("/settings", { maxInvalidations: 2 }));
  const plans = [];
  for (const least of [10, 100, 200, 300, 400, 500])
    plans.push(
      await lineage.publish(`above-${least}`, [on({ while: `value.balance > ${least}` })]),
    );
  expect((await set({ balance: 50 })).faulted).toBe(true);
  const statuses = () => Promise.all(plans.map(lineage.statusOf));
  expect(await statuses()).toEqual(["fresh", ...Array(5).fill("stale")]);
  await ok(lineage.post("/recover"));
  const verdicts = await Promise.all(plans.map((plan) => gate(lineage, plan)));
  expect(verdicts).toEqual(["allowed", ...Array(5).fill("artifact_stale")]);
  await isSound(lineage);
});

test("the integrity check judges pins anew, and recovery breaks one that should not hold", async () => {
  const { lineage, on } = await withOrder();
  const plan = await lineage.publish("plan", [on(ENOUGH)]);
  await lineage.sql(`update fact_values set value = '{"balance":1}'`);
  expect((await ok(lineage.post("/integrity"))).problems[0].detail).toContain("narrow pin");
  await ok(lineage.post("/recover"));
  expect(await gate(lineage, plan)).toBe("artifact_stale");
  await isSound(lineage);
});

test.each([
  ["keeps narrow pins and what they read", false, "allowed"],
  ["breaks a pin on a change that history has no value of", true, "artifact_stale"],
])("a restore %s", async (_, changesAfter, expected) => {
  const { lineage, set, on } = await withOrder();
  const { operations } = sdk();
  const plan = await lineage.publish("plan", [on({ while: "value.balance > pinned.balance / 2" })]);
  const broken = await lineage.publish("broken", [on({ fields: ["/note"] })]);
  await set({ note: "b", balance: 500 });
  await lineage.history();
  const pages = await Array.fromAsync(operations.exportLineage(lineage.name));
  if (changesAfter) await set({ note: "c" });
  for (const page of pages) await operations.restoreLineage(lineage.name, { page });
  await sdk().lineage(lineage.name).recover();
  await set({ note: "a" });
  expect([await gate(lineage, plan), await gate(lineage, broken)]).toEqual([
    expected,
    "artifact_stale",
  ]);
  await set({ balance: 400 });
  expect(await gate(lineage, plan)).toBe("artifact_stale");
  await isSound(lineage);
  await ok(api("DELETE", lineage.base));
  expect(await rows(lineage, "narrow_pins")).toBe(0);
});

test("a fact with several pins counts once in a fenced lease's coverage", async () => {
  const { lineage, on } = await withOrder();
  const target = "https://shop.example/refunds";
  const targets = [{ url: target, protects: [{ key: "order" }] }];
  await ok(
    api("PUT", `/v1/adapters/${lineage.name}`, {
      runsIn: "service",
      replay: "deduplicated",
      targets,
    }),
  );
  const plan = await lineage.publish("plan", [on(ENOUGH), on(NOT_NOTE)], {
    completeness: "observed",
  });
  const precondition = { adapter: lineage.name, token: '"1"' };
  const lease = await lineage.lease(plan, { target, assurance: "fenced", precondition });
  expect(lease.precondition).toMatchObject({ coverage: "full", unprotectedCount: 0 });
});

test("calls that an older object would misread go under a name that it refuses", async () => {
  const { lineage, on } = await withOrder();
  const sent = [];
  const call = (envelope) => {
    sent.push(JSON.parse(envelope).call);
    return lineage.stub().call(envelope);
  };
  const bindings = { ...env, LINEAGE: { idFromName: () => 0, get: () => ({ call }) } };
  for (const narrowing of [{}, ENOUGH])
    await ok(lineage.post("/artifacts", lineage.draft("plan", [on(narrowing)]), { bindings }));
  for (const read of [{ version: "v1" }, { value: { balance: 50 } }]) {
    const reads = [{ key: "order", ...read }];
    await ok(lineage.gateOnce({ id: "plan", revision: 2 }, { reads }, { bindings }));
  }
  expect(sent).toEqual(["publish", "publish+narrow", "gateOnce", "gateOnce+narrow"]);
});
