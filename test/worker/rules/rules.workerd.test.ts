import { createExecutionContext, waitOnExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { RULE_LIMITS } from "#core/limits.ts";
import {
  ADMIN_KEY,
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
} from "#test/support/workerd/api.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";
import worker from "#worker/index.ts";
import { rulesInForce } from "#worker/rules/store.ts";

const { rules } = sdk();
const effect = { orderId: "secret-42", cents: 4000 };
const ORDER = "order:secret-42";
const LACKING = { facts: [{ key: "never pinned" }] };

/** Each change drops this isolate's copy of the rules, so the next decision reads D1. */
const forgetRules = () => rules.remove("none");

beforeEach(async () => {
  await env.DB.prepare("delete from rules").run();
  await forgetRules();
});
afterAll(() => env.DB.prepare("delete from rules").run().then(forgetRules));

/** A lineage with a plan on a policy and an order, and a target that no other test's rule matches. */
async function shop({ pins = ["policy", ORDER] } = {}) {
  const lineage = newLineage();
  const target = `https://shop.example/${crypto.randomUUID()}`;
  await lineage.observe("policy", "v1", { value: { max: 100, note: "a" } });
  await lineage.observe(ORDER, "v1");
  const plan = await lineage.publish("plan", pins, { completeness: "observed" });
  const act = { effect, target, operation: "refund" };
  return {
    lineage,
    plan,
    act,
    rule: (require, { name = "refunds", match, mode } = {}) =>
      rules.put(name, { match: { target, ...match }, require, mode }),
    gate: (more, options) => lineage.gateOnce(plan, { ...act, ...more }, options),
    lease: (more) => lineage.lease(plan, { ...act, ttlMs: 600_000, ...more }),
  };
}

describe("keeping rules", () => {
  test("a rule is put, read, listed and removed, and history tells each change once", async () => {
    const body = { match: { target: "kept" }, require: { approvals: 2 } };
    const first = await rules.put("kept", body);
    expect(first).toMatchObject({ name: "kept", ...body, mode: "enforce", updatedBy: "admin" });
    expect(await rules.put("kept", body)).toEqual(first);
    const second = await rules.put("kept", { ...body, mode: "shadow" });
    expect([await rules.get("kept"), await rules.list()]).toEqual([second, [second]]);
    expect([await rules.remove("kept"), await rules.remove("kept")]).toEqual([
      { deleted: true },
      { deleted: false },
    ]);
    expect(await verdict(api("GET", "/v1/rules/kept"))).toBe("rule_not_found");

    const events = await Array.fromAsync(rules.history());
    expect(events.filter(({ data }) => data.name === "kept")).toMatchObject([
      { type: "rule.set", seq: first.version, actor: { id: "admin" }, data: body },
      { type: "rule.set", seq: second.version, data: { mode: "shadow" } },
      { type: "rule.deleted" },
    ]);
  });

  test("racing changes make one chain, and stop at the limit", async () => {
    const limit = vi.spyOn(RULE_LIMITS, "rules", "get").mockReturnValue(4);
    onTestFinished(() => limit.mockRestore());
    const puts = [1, 2, 3, 4, 5, 6].map((n) =>
      api("PUT", `/v1/rules/r${n}`, { match: { target: "race" } }),
    );
    expect((await Promise.all(puts)).map(({ status }) => status).sort()).toEqual([
      200, 200, 200, 200, 400, 400,
    ]);
    expect(await rules.list()).toHaveLength(4);
    expect(verifyChain(await Array.fromAsync(rules.history())).ok).toBe(true);
  });

  test.each([
    [{ match: { when: "effect.cents >" } }, "match.when"],
    [{ match: { when: "cents > 1" } }, "it may use effect, target, operation"],
    [{ match: { when: "1 + 1" } }, "true or false"],
    [{ match: { prefixes: [] } }, "would match nothing"],
    [{ match: { prefixes: ["a"] }, require: { lineage: "a-{effect.id}" } }, "does not go with"],
    [{ require: { onceKey: "a:{effect.id" } }, "require.onceKey: has a lone { at character 3"],
    [{ require: { lineage: "order {effect.id}" } }, "can never give a name"],
    [{ require: { facts: [{ key: "k", while: "value >" }] } }, "require.facts.0.while"],
    [{ require: { facts: [{ key: "k", fields: [] }] } }, "require.facts.0.fields"],
    [{ require: { approval: 1 } }, "require.approval: is not a known field"],
    [{ require: { facts: Array(32).fill({ key: "k".repeat(300) }) } }, "limit of 8192"],
  ])("%j is refused", async (rule, why) => {
    const { status, body } = await api("PUT", "/v1/rules/bad", rule);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(why)]);
    if (rule.match?.when) expect(body.position).toBeTypeOf("number");
  });
});

describe("the copy in memory", () => {
  const putElsewhere = (target, format = 1) =>
    env.DB.prepare("insert into rules values ('elsewhere', ?, ?, 1, 1, 'admin')")
      .bind(format, JSON.stringify({ match: { target }, require: LACKING, mode: "enforce" }))
      .run();

  test("a rule put through another isolate is in force within 30 s", async () => {
    const { gate, act } = await shop();
    await ok(gate());
    await putElsewhere(act.target);
    expect(await verdict(gate())).toBe("allowed");
    advanceClock(21_000);
    expect(await verdict(gate())).toBe("rule_not_met");
  });

  test("under steady use it is renewed behind a request, and none waits for D1", async () => {
    const execution = createExecutionContext();
    const count = async () => (await rulesInForce({ env, execution })).rules.length;
    expect(await count()).toBe(0);
    await putElsewhere("steady");
    advanceClock(16_000);
    expect(await count()).toBe(0);
    await waitOnExecutionContext(execution);
    advanceClock(10_000);
    const noD1 = { env: { ...env, DB: undefined, STILLHOLDS_KEY_GRACE_MS: "0" }, execution };
    expect((await rulesInForce(noD1)).rules).toHaveLength(1);
  });

  test("while D1 is down the rules last for the grace, and are then not taken to be absent", async () => {
    const { gate, rule, lineage } = await shop();
    await rule(LACKING);
    await gate();
    const mend = await breakD1("rules");
    advanceClock(300_000);
    expect([await verdict(gate()), await verdict(gate({ target: "other" }))]).toEqual([
      "rule_not_met",
      "allowed",
    ]);
    advanceClock(301_000);
    expect(await verdict(gate({ target: "other" }))).toBe("unavailable");
    await lineage.observe("policy", "v2");
    await mend();
  });

  test("an isolate that has only seen a lineage read can gate once D1 is down", async () => {
    const { gate, lineage } = await shop();
    await forgetRules();
    advanceClock(3_600_000);
    const execution = createExecutionContext();
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    await worker.fetch(
      new Request(`https://stillholds.test${lineage.base}`, { headers }),
      env,
      execution,
    );
    await waitOnExecutionContext(execution);
    const mend = await breakD1("rules");
    advanceClock(60_000);
    expect(await verdict(gate())).toBe("allowed");
    await mend();
  });

  test("a database that has not had the migration has no rules", async () => {
    const { gate } = await shop();
    await forgetRules();
    const mend = await breakD1("rules");
    const ledger = (from, to) =>
      env.DB.prepare("update d1_migrations set name = replace(name, ?, ?)").bind(from, to).run();
    expect(await verdict(gate())).toBe("unavailable");
    await ledger("rules_and", "other_and");
    onTestFinished(() => ledger("other_and", "rules_and"));
    expect([await verdict(gate()), await rules.list()]).toEqual(["allowed", []]);
    await mend();
  });

  test("a rule that a newer version wrote stops every decision", async () => {
    const { gate } = await shop();
    await putElsewhere("other", 2);
    await forgetRules();
    expect(await verdict(gate())).toBe("store_too_new");
  });
});

describe("every way to an allow", () => {
  const token = '"1"';
  const use =
    (action) =>
    async ({ lease, lineage }) => {
      const { id } = await lease();
      return () => lineage.post(`/leases/${id}/${action}`, { effect });
    };
  async function fenced({ lineage, lease, act }, runsIn) {
    const targets = [{ url: act.target, protects: [{ key: ORDER }] }];
    await ok(
      api("PUT", `/v1/adapters/${lineage.name}`, { runsIn, replay: "deduplicated", targets }),
    );
    await ok(lineage.put("/settings", { maxEvidenceAgeMs: 60_000 }));
    const taken = await lease({
      assurance: "fenced",
      precondition: { adapter: lineage.name, token },
    });
    const key = await newKey(["gate", "authority:shop", `adapter:${lineage.name}`]);
    const evidence = sdk().lineage(lineage.name).leases.evidence(taken, "shop");
    const post = (path, body) => lineage.post(path, { effect, token, ...body }, { key });
    return {
      post,
      use: (action, more) => post(`/leases/${taken.id}/${action}`, { evidence, ...more }),
    };
  }

  /** Each does what must come before the rule, and gives the call that the rule must stop. */
  const WAYS = {
    acquire:
      ({ lineage, plan, act }) =>
      () =>
        lineage.post("/leases", lineage.terms(plan, act)),
    "the one-call gate": ({ gate }) => gate,
    "an older lease's gate": use("gate"),
    validate: use("validate"),
    async replay({ gate }) {
      await ok(gate({ callId: "c" }));
      return () => gate({ callId: "c" });
    },
    async retry({ gate }) {
      await ok(gate({ onceKey: "k", deduplicatesForMs: 60_000 }));
      return () => gate({ onceKey: "k" });
    },
    async prepare(scene) {
      const { use } = await fenced(scene, "client");
      return () => use("prepare");
    },
    async execute(scene) {
      const { use } = await fenced(scene, "service");
      return () => use("execute");
    },
    MCP:
      ({ lineage, plan, act }) =>
      async () => {
        const params = {
          name: "gate_effect",
          arguments: { lineage: lineage.name, ...lineage.terms(plan, act) },
        };
        const headers = {
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
        };
        const { body } = await api(
          "POST",
          "/mcp",
          { jsonrpc: "2.0", id: 1, method: "tools/call", params },
          { headers },
        );
        return { body: body.result.structuredContent };
      },
  };

  test.each(Object.keys(WAYS))("%s is denied", async (way) => {
    const scene = await shop();
    const call = await WAYS[way](scene);
    await scene.rule(LACKING);
    expect((await call()).body).toMatchObject({
      allowed: false,
      code: "rule_not_met",
      rule: "refunds",
    });
  });

  test("a resend skips reread, and is not ordered while a rule is unmet", async () => {
    const scene = await shop();
    const { post, use } = await fenced(scene, "client");
    const { attempt } = await ok(use("prepare", { callId: "c" }));
    await scene.rule({ facts: [{ key: ORDER, reread: true }] });
    const recover = async () => (await ok(post(`/attempts/${attempt.id}/recover`))).next;
    expect(await recover()).toBe("send");
    await scene.rule(LACKING);
    expect((await ok(use("prepare", { callId: "c" }))).next).toBe("none");
    expect(await recover()).toBe("resolve");
  });

  test("with many rules a lease's gate sees each change, also after the object restarts", async () => {
    const { rule, lease, lineage } = await shop();
    for (let n = 0; n < 9; n++)
      await rules.put(`other-${n}`, { match: { target: "other" }, require: LACKING });
    const { id } = await lease();
    const validate = () => verdict(lineage.post(`/leases/${id}/validate`, { effect }));
    expect([await validate(), await validate()]).toEqual(["allowed", "allowed"]);
    await rule(LACKING);
    expect([await validate(), await validate()]).toEqual(["rule_not_met", "rule_not_met"]);
    await lineage.abort();
    expect(await validate()).toBe("rule_not_met");
    await rules.remove("refunds");
    expect(await validate()).toBe("allowed");
  });

  test("a busy lineage keeps the rules of every target, and still sees each change", async () => {
    const { rule, gate, lineage } = await shop();
    await rule({});
    await rules.put("other", { match: { target: "other" }, require: LACKING });
    // The clock stands still, so that all of these calls fall in one spell.
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 2000);
    onTestFinished(() => clock.mockRestore());
    const sent = [];
    const call = (text) => {
      sent.push(Object.keys(JSON.parse(text).input.rules).join("+"));
      return lineage.stub().call(text);
    };
    const bindings = { ...env, LINEAGE: { idFromName: () => "", get: () => ({ call }) } };
    const ask = (more = {}) => verdict(gate(more, { bindings }));
    for (let n = 0; n < 18; n++) expect(await ask()).toBe("allowed");
    expect(sent.slice(15)).toEqual(["list", "id", "id+list", "id"]);
    expect(await ask({ target: "other" })).toBe("rule_not_met");
    await rule(LACKING);
    expect(await ask()).toBe("rule_not_met");
    await lineage.abort();
    expect(await ask()).toBe("rule_not_met");
  });

  test("an object from before rules refuses a call that has some, and serves the others", async () => {
    const { rule, gate, lineage } = await shop();
    await rule(LACKING);
    // The released host refuses a call that it has no handler for, as today's does.
    const old = { call: (text) => lineage.stub().call(text.replace('"underRules"', '"unknown"')) };
    const bindings = { ...env, LINEAGE: { idFromName: () => "", get: () => old } };
    expect(await verdict(gate({}, { bindings }))).toBe("unavailable");
    expect(await verdict(gate({ target: "other" }, { bindings }))).toBe("allowed");
  });
});

describe("matching", () => {
  test.each([
    [{ operation: "cancel" }, effect, "allowed"],
    [{ prefixes: ["other-"] }, effect, "allowed"],
    [{ prefixes: ["other-", "test-"] }, effect, "rule_not_met"],
    [{ when: "effect.cents > 5000" }, { cents: 5000 }, "allowed"],
    [{ when: "effect.cents > 5000" }, { cents: 5001 }, "rule_not_met"],
    [{ when: "effect.cents > 5000" }, { cents: "1" }, "rule_not_met"],
    [{ when: "effect.cents > 5000" }, null, "rule_not_met"],
    [{ when: "effect.urgent" }, { urgent: 0 }, "rule_not_met"],
    [{ when: "operation.startsWith('can')" }, effect, "allowed"],
  ])("%j with %j: %s", async (match, given, expected) => {
    const { rule, gate } = await shop();
    await rule(LACKING, { match });
    expect(await verdict(gate({ effect: given }))).toBe(expected);
  });

  test("a validation without the effect is denied, and does the lease no harm", async () => {
    const { rule, gate, lease, lineage } = await shop();
    await rule({ onceKey: "large" }, { match: { when: "effect.cents > 5000" } });
    await ok(gate({ effect: { cents: 9000 } }));
    const small = await lease();
    expect(await verdict(lineage.post(`/leases/${small.id}/validate`))).toBe("rule_not_met");
    expect(await verdict(lineage.gate(small, { effect }))).toBe("allowed");
  });
});

describe("requirements", () => {
  test("a fact counts if the closure requires it", async () => {
    const { rule, gate, lineage, plan } = await shop();
    await rule({ facts: [{ key: "policy" }] });
    const on = async (pins) => {
      const { id, revision } = await lineage.publish(crypto.randomUUID(), pins);
      return verdict(gate({ artifact: { id, revision } }));
    };
    expect(await on([plan])).toBe("allowed");
    expect(await on([ORDER])).toBe("rule_not_met");
    expect(await on([{ ...lineage.pin("policy"), required: false }])).toBe("rule_not_met");
    expect(await on([{ ...lineage.pin(plan), required: false }])).toBe("rule_not_met");
    await rule({ facts: [{ source: "shared", key: "policy" }] });
    expect(await on(["policy"])).toBe("rule_not_met");
  });

  test.each([
    [{}, { fields: ["/max"] }, "rule_not_met"],
    [{}, { while: "true" }, "rule_not_met"],
    [{ fields: ["/max"] }, {}, "allowed"],
    [{ fields: ["/max", "/note"] }, { fields: ["/note", "/max"] }, "allowed"],
    [{ fields: ["/max"] }, { fields: ["/note"] }, "rule_not_met"],
    [{ except: ["/note"] }, { except: ["/note", "/max"] }, "rule_not_met"],
    [{ while: "value.max > 40" }, { while: "value.max > 40" }, "allowed"],
    [{ while: "value.max > 40" }, { while: "value.max > 40 || true" }, "rule_not_met"],
  ])("narrowed as %j and pinned as %j: %s", async (wanted, pinned, expected) => {
    const { rule, gate } = await shop({ pins: [{ key: "policy", generation: 1, ...pinned }] });
    await rule({ facts: [{ key: "policy", ...wanted }] });
    expect(await verdict(gate())).toBe(expected);
  });

  test("reread is skipped when the lease is taken, and a denial for it leaves the lease open", async () => {
    const { rule, lease, lineage } = await shop();
    await rule({ facts: [{ key: "order:{effect.orderId}", reread: true }] });
    const taken = await lease();
    const gate = (key) => lineage.gate(taken, { effect, reads: [{ key, version: "v1" }] });
    expect((await gate("policy")).body.unmet).toMatchObject([
      { requirement: "reread", wanted: { key: ORDER } },
    ]);
    expect(await verdict(gate(ORDER))).toBe("allowed");
  });

  test("assurance is a least", async () => {
    const { rule, gate, lease } = await shop();
    await rule({ assurance: "observed" });
    expect(await verdict(gate())).toBe("rule_not_met");
    expect(await verdict(gate({ assurance: "observed" }))).toBe("allowed");
    expect((await lease({ assurance: "revalidated" })).state).toBe("open");
  });

  test("a denial says all that is missing, and history gets no value of the effect", async () => {
    const { rule, gate, lineage } = await shop();
    const { version } = await rule({
      facts: [{ key: "card:{effect.card}" }],
      lineage: "card-{effect.card}",
      onceKey: "pay:{effect.card}",
    });
    const { body } = await gate({ effect: { card: "PRIVATE" }, onceKey: "mine" });
    expect(body.unmet).toMatchObject([
      { rule: "refunds", requirement: "lineage", wanted: "card-PRIVATE" },
      { requirement: "facts", wanted: { key: "card:PRIVATE" } },
      { requirement: "onceKey", wanted: "pay:PRIVATE" },
    ]);
    expect(body.detail).toContain(
      'The rule refunds is not met: the effect may run only in the lineage "card-{effect.card}"',
    );
    for (const card of ["PRIVATE", "PRIVATE ", ["PRIVATE"]])
      expect(await verdict(gate({ effect: { card } }))).toBe("rule_not_met");
    expect(JSON.stringify(await lineage.history())).not.toContain("PRIVATE");
    expect((await sdk().operations.explain(body.decisionId)).decision).toMatchObject({
      rule: "refunds",
      rules: [{ name: "refunds", version, mode: "enforce" }],
    });
  });

  test("a stale plan still says that it is stale", async () => {
    const { rule, gate, lineage } = await shop();
    await rule(LACKING);
    await lineage.observe("policy", "v2");
    expect(await verdict(gate())).toBe("artifact_stale");
  });

  test("the service sets the onceKey, also on an older lease, and the agent cannot free it", async () => {
    const { rule, gate, lease, lineage } = await shop();
    const key = await newKey(["gate"]);
    const [older, ownKey] = [await lease(), await lease({ onceKey: "mine" })];
    await rule({ onceKey: "refund:{effect.orderId}" });
    expect(await verdict(lineage.gate(ownKey, { effect }))).toBe("rule_not_met");
    await ok(lineage.gate(older, { effect }, { key }));
    await ok(lineage.post(`/leases/${older.id}/outcome`, { outcome: "failed_no_effect" }, { key }));
    const again = await gate({ effect: { ...effect, cents: 1 } });
    expect(again.body).toMatchObject({ code: "effect_already_used", rule: "refunds" });
    expect(again.body.detail).not.toContain("secret");
    expect(await verdict(gate({ onceKey: "another" }))).toBe("rule_not_met");
    expect(await verdict(gate({ effect: { orderId: 7 }, onceKey: "refund:7" }))).toBe("allowed");
    expect(await verdict(gate({ effect: { orderId: "7" } }))).toBe("effect_already_used");
  });

  test("racing gates under a rule's onceKey give one allow, which can be replayed", async () => {
    const { rule, gate } = await shop();
    await rule({ onceKey: "refund" });
    const verdicts = await Promise.all(
      Array.from({ length: 16 }, (_, n) => verdict(gate({ callId: `c${n}` }))),
    );
    expect(verdicts.filter((one) => one !== "effect_already_used")).toEqual(["allowed"]);
    expect(await ok(gate({ callId: `c${verdicts.indexOf("allowed")}` }))).toMatchObject({
      replayed: true,
    });
  });

  test("a lease that was used without a later rule's onceKey is not replayed", async () => {
    const { rule, gate } = await shop();
    await ok(gate({ callId: "c" }));
    await rule({ onceKey: "refund" });
    expect(await verdict(gate({ callId: "c" }))).toBe("rule_not_met");
  });

  test("two rules that set different onceKeys deny", async () => {
    const { rule, gate } = await shop();
    await rule({ onceKey: "a" }, { name: "a" });
    await rule({ onceKey: "b" }, { name: "b" });
    expect((await gate()).body).toMatchObject({ code: "rule_not_met", rule: "b" });
  });

  test("the highest number of approvals counts, from the moment of asking", async () => {
    const { rule, gate, lineage, plan, act } = await shop();
    await rule({ approvals: 1 }, { name: "one" });
    await rule({ approvals: 2 }, { name: "two" });
    await rule({ approvals: 3 }, { name: "three", mode: "shadow" });
    expect((await gate()).body).toMatchObject({ code: "approval_required", rule: "two" });
    const { approval } = await ok(lineage.post("/approvals", lineage.terms(plan, act)));
    expect(approval.needed).toBe(2);
    const approve = async () =>
      ok(lineage.post(`/approvals/${approval.id}/approve`, {}, { key: await newKey(["approve"]) }));
    await approve();
    expect(await verdict(gate())).toBe("approval_required");
    await approve();
    expect((await ok(gate())).wouldDeny).toEqual([{ rule: "three", code: "approval_required" }]);
  });

  test("under a rule's onceKey only the rule declares retries, and only if it is known to match", async () => {
    const { rule, gate } = await shop();
    const twice = async (orderId, cents, more) => {
      const call = () => gate({ effect: { orderId, cents }, ...more });
      return [await ok(call()), (await call()).body];
    };
    const onceKey = "refund:{effect.orderId}";
    await rule({ onceKey });
    expect((await twice(1, 1, { deduplicatesForMs: 60_000 }))[1].code).toBe("effect_already_used");
    await rule({ onceKey, deduplicatesForMs: 60_000 }, { match: { when: "effect.cents > 0" } });
    const [{ decisionId, idempotencyKey }, second] = await twice(2, 1);
    expect(second).toMatchObject({ allowed: true, decisionId, idempotencyKey, retries: 1 });
    expect((await twice(3, "1"))[1].code).toBe("effect_already_used");
  });

  test("a retry rests on what the rule declares today, and not on the agent's word from before it", async () => {
    const { rule, gate } = await shop();
    const once = { onceKey: "refund" };
    await ok(gate({ ...once, deduplicatesForMs: 86_400_000 }));
    await rule(once);
    expect(await verdict(gate(once))).toBe("effect_already_used");
    await rule({ ...once, deduplicatesForMs: 7_200_000 });
    advanceClock(3_600_000);
    expect((await ok(gate(once))).retries).toBe(1);
    await rule({ ...once, deduplicatesForMs: 1_800_000 });
    expect(await verdict(gate(once))).toBe("effect_already_used");
  });
});

describe("shadow mode", () => {
  const shadow = (name) => ({ name, mode: "shadow" });

  test("an allow and its decision say what would have denied", async () => {
    const { rule, gate } = await shop();
    await rule(LACKING, shadow("facts"));
    await rule({ approvals: 1 }, shadow("approval"));
    await rule({ facts: [{ key: "policy" }] }, shadow("met"));
    const allow = await ok(gate());
    const wouldDeny = [
      { rule: "approval", code: "approval_required" },
      { rule: "facts", code: "rule_not_met" },
    ];
    const { decision } = await sdk().operations.explain(allow.decisionId);
    expect([allow.wouldDeny, decision.wouldDeny]).toEqual([wouldDeny, wouldDeny]);
    expect(decision.rules.map(({ name }) => name)).toEqual(["approval", "facts", "met"]);
  });

  test("it tells of a repeat, and neither takes the onceKey nor declares retries", async () => {
    const { rule, gate, lineage } = await shop();
    await rule({ onceKey: "refund", deduplicatesForMs: 60_000 }, shadow("once"));
    const first = await ok(gate({ callId: "c" }));
    expect(Object.keys(first).sort()).toEqual(["allowed", "assurance", "decisionId", "leaseId"]);
    expect((await ok(gate({ callId: "c" }))).wouldDeny).toBeUndefined();
    expect((await ok(gate())).wouldDeny).toEqual([{ rule: "once", code: "effect_already_used" }]);
    expect((await ok(gate({ onceKey: "mine" }))).wouldDeny).toEqual([
      { rule: "once", code: "rule_not_met" },
    ]);
    expect((await ok(lineage.get(`/leases/${first.leaseId}`))).lease.onceKey).toBeUndefined();
    expect(await verdict(gate({ onceKey: "refund" }))).toBe("allowed");
  });
});
