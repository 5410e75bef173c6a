import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verifyReceipt } from "#client/index.ts";
import { fencedHandler } from "#target/index.ts";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
} from "#test/support/workerd/api.ts";
import { team } from "#test/support/workerd/approvals.ts";
import { execute, recover } from "#worker/fencing/effects.ts";
import { liveFencingPorts } from "#worker/fencing/ports.ts";

const DAY_MS = 86_400_000;
const TARGET = "https://shop.example/refunds";
const effect = { orderId: 42, amount: 5 };
const token = '"41"';
const resend = { effect, token };
const settings = {
  runsIn: "service",
  replay: "deduplicated",
  targets: [{ url: TARGET, protects: [{ key: "order:", keySuffixFrom: "orderId" }] }],
};

/** The Worker's own loop on a real object, with the target in reach of its outbound port. */
async function shopCase({ facts = ["order:42"], adapter = {} } = {}) {
  const lineage = newLineage();
  const { name } = lineage;
  await ok(api("PUT", `/v1/adapters/${name}`, { ...settings, ...adapter }));
  await ok(lineage.put("/settings", { maxEvidenceAgeMs: 60_000 }));
  for (const fact of facts) await lineage.observe(fact, "a");
  const report = await lineage.publish("report", facts, { completeness: "observed" });
  const plan = await lineage.publish("plan", [report], { completeness: "observed" });

  const shop = { version: 41, effects: 0, seen: [], link: (pass) => pass() };
  const answers = new Map();
  const handle = fencedHandler({
    store: {
      synchronous: true,
      settle: async ({ attemptId, refusal, etag, commit, write }) =>
        answers.get(attemptId) ??
        answers.set(attemptId, refusal(etag()) ?? commit(write())).get(attemptId),
    },
    etag: () => `"${shop.version}"`,
    write: () =>
      Object.assign(shop, { version: shop.version + 1, effects: shop.effects + 1 }) && null,
  });
  const ports = {
    ...liveFencingPorts({
      env,
      execution: { waitUntil() {} },
      params: { lineage: name },
      caller: { id: "agent", name: "agent", scopes: ["gate", "authority:shop"] },
    }),
    sleep: async () => {},
    outbound: {
      allowPrivate: false,
      fetch: (url, init) => {
        shop.seen.push(JSON.parse(init.body).action);
        return shop.link(() => handle(new Request(url, init)));
      },
    },
  };
  const terms = (more = {}, precondition = {}) =>
    lineage.terms(plan, {
      effect,
      target: TARGET,
      assurance: "fenced",
      ttlMs: 600_000,
      precondition: { adapter: name, token, ...precondition },
      ...more,
    });
  const { attempts, leases } = sdk().lineage(name);
  const lease = async (...more) => (await ok(lineage.post("/leases", terms(...more)))).lease;
  const run = (on, given = ports) =>
    execute(given, on.id, { ...resend, evidence: leases.evidence(on, "shop") });
  async function lose(more) {
    shop.link = () => Promise.reject(new Error("lost"));
    const { attempt } = await run(await lease(more));
    shop.link = (pass) => pass();
    return attempt;
  }
  return { lineage, plan, shop, ports, attempts, terms, lease, run, lose };
}

const listed = async (lineage) => {
  await lineage.history();
  return (await ok(api("GET", `/v1/lineages?search=${lineage.name}`))).lineages[0].attempts;
};

describe("the object is aborted", () => {
  const steps = ["getLease", "prepare", "recordResult", "getAttempt", "recoverAttempt"];
  test.each(
    steps.flatMap((step) => [
      ["before", step],
      ["after", step],
    ]),
  )("%s each %s: one effect, once it is back", async (when, step) => {
    const { lineage, shop, ports, attempts, lease, run, lose } = await shopCase();
    let aborts = 0;
    const crashing = {
      ...ports,
      async call(name, input) {
        if (name !== step) return ports.call(name, input);
        if (when === "after") await ports.call(name, input);
        aborts++;
        await lineage.abort();
        throw new Error("the Worker ended with the object");
      },
    };
    const recovering = steps.indexOf(step) > 2;
    const mine = recovering ? { id: (await lose()).leaseId } : await lease();
    const id = attempts.idOf(mine);
    await expect(recovering ? recover(crashing, id, resend) : run(mine, crashing)).rejects.toThrow(
      "ended",
    );
    expect([aborts, shop.effects <= 1]).toEqual([1, true]);

    const done = (await attempts.find(mine)) ? await recover(ports, id, resend) : await run(mine);
    expect([done.attempt.state, done.receipt.statement.attemptId, shop.effects]).toEqual([
      "committed",
      id,
      1,
    ]);
  });
});

describe("under an approval", () => {
  async function approvedCase() {
    const given = await shopCase();
    const { approvals } = sdk().lineage(given.lineage.name);
    const request = { artifact: given.plan, effect, target: TARGET, operation: "deploy" };
    const early = await given.lease();
    const asked = await approvals.ask(request);
    expect(await given.run(early)).toMatchObject({ code: "approval_required" });
    await sdk((await team()).manager.key)
      .lineage(given.lineage.name)
      .approvals.approve(asked);
    return { ...given, early, asked, stateNow: async () => (await approvals.get(asked)).state };
  }

  test("a resend is the same use, and the receipt names who approved", async () => {
    const { shop, ports, early, asked, run, lose, stateNow } = await approvedCase();
    const { id } = await lose();
    expect(await run(early)).toMatchObject({ code: "effect_already_used" });
    const { receipt } = await recover(ports, id, resend);
    expect([shop.effects, await stateNow()]).toEqual([1, "used"]);
    const keys = await ok(api("GET", "/v1/signing-keys"));
    expect(await verifyReceipt(receipt.jws, keys)).toMatchObject({
      valid: true,
      statement: { version: 1, approval: { id: asked.id, approvedBy: [{ name: "manager" }] } },
    });
  });

  test("an attempt that did not commit gives the approval back", async () => {
    const { shop, ports, early, run, lose, stateNow } = await approvedCase();
    const { attempt } = await recover(ports, (await lose()).id, {});
    expect([attempt.state, await stateNow()]).toEqual(["not_committed", "approved"]);
    expect([(await run(early)).attempt.state, shop.effects]).toEqual(["committed", 1]);
  });
});

describe("recovery", () => {
  test.each([
    ["the deadline has passed", () => advanceClock(600_000)],
    [
      "a fact is suspect",
      ({ lineage }) => lineage.observe("order:42", undefined, { status: "suspect" }),
    ],
    ["the plan is retired", ({ lineage }) => ok(lineage.post("/artifacts/plan/1/retire"))],
    [
      "the plan is superseded",
      ({ lineage }) => lineage.publish("plan", ["order:42"], { payload: 2 }),
    ],
    [
      "the adapter stops deduplicating",
      ({ lineage }) =>
        ok(api("PUT", `/v1/adapters/${lineage.name}`, { ...settings, replay: "unknown" })),
    ],
  ])("does not resend once %s", async (_, change) => {
    const given = await shopCase();
    const { id } = await given.lose();
    await change(given);
    expect((await recover(given.ports, id, resend)).attempt.outcome.reason).toBe("cancelled");
    expect([given.shop.seen, given.shop.effects]).toEqual([["execute", "resolve"], 0]);
  });

  test("does not ask a target that may have forgotten, and an admin can dismiss the attempt", async () => {
    const { lineage, shop, ports, attempts, terms, lose } = await shopCase({
      adapter: { remembersForMs: DAY_MS },
    });
    const { id } = await lose({ onceKey: "refund" });
    advanceClock(2 * DAY_MS);
    expect((await recover(ports, id, resend)).attempt).toMatchObject({
      state: "indeterminate",
      cause: "forgotten",
    });
    expect([shop.seen, await listed(lineage)]).toMatchObject([
      ["execute"],
      { indeterminate: 1, disputed: 0 },
    ]);
    const key = await newKey(["gate", "read"]);
    expect(await verdict(lineage.post(`/attempts/${id}/dismiss`, { reason: "x" }, { key }))).toBe(
      "forbidden",
    );
    expect((await attempts.dismiss(id, "checked by hand")).state).toBe("indeterminate");
    expect(await listed(lineage)).toBeUndefined();
    expect(await verdict(lineage.post("/leases", terms({ onceKey: "refund" })))).toBe(
      "effect_already_used",
    );
  });

  test("a sender that died is noticed, and a finished attempt moves to history", async () => {
    const { lineage, ports, attempts, lease } = await shopCase();
    const mine = await lease();
    const evidence = sdk().lineage(lineage.name).leases.evidence(mine, "shop");
    const { attempt } = await ports.call("prepare", { ...resend, evidence, leaseId: mine.id });
    advanceClock(61_000);
    await runDurableObjectAlarm(lineage.stub());
    await expect
      .poll(() => listed(lineage))
      .toMatchObject({ indeterminate: 1, since: attempt.preparedAt });
    expect(await Array.fromAsync(attempts.list({ state: "indeterminate" }))).toMatchObject([
      { id: attempt.id, cause: "no_result" },
    ]);
    expect(await Array.fromAsync(attempts.list({ state: "committed" }))).toEqual([]);

    const { receipt } = await recover(ports, attempt.id, resend);
    await lineage.history();
    advanceClock(8 * DAY_MS);
    await runDurableObjectAlarm(lineage.stub());
    await expect.poll(() => lineage.sql("select id from attempts")).toEqual([]);
    expect(await attempts.receipt(attempt)).toEqual(JSON.parse(JSON.stringify(receipt)));
    expect(await verdict(newLineage().get(`/attempts/${attempt.id}`))).toBe("lineage_not_found");
  });
});

describe("binding", () => {
  test("coverage counts facts at any depth, and only the record that the effect names", async () => {
    const both = await shopCase({ facts: ["order:42", "order:43"] });
    expect((await both.lease()).precondition).toMatchObject({
      protects: [{ key: "order:42" }],
      coverage: "partial",
      unprotectedCount: 1,
    });
    const one = await shopCase();
    expect((await one.lease()).precondition.coverage).toBe("full");
    expect((await one.lease({ effect: { orderId: 43 } })).precondition).toMatchObject({
      protects: [],
      coverage: "partial",
    });
  });

  test("a lease that cannot be bound is refused, and none is stored", async () => {
    const { lineage, terms } = await shopCase();
    await ok(api("PUT", "/v1/adapters/elsewhere", { ...settings, prefixes: ["other-"] }));
    for (const [code, body] of [
      ["invalid_request", terms({ precondition: undefined })],
      ["invalid_request", terms({ assurance: "observed" })],
      ["adapter_not_found", terms({}, { adapter: "nobody" })],
      ["precondition_refused", terms({}, { adapter: "elsewhere" })],
      ["precondition_refused", terms({}, { replay: "one_shot" })],
      ["precondition_refused", terms({}, { protects: [{ key: "policy" }] })],
      ["precondition_refused", terms({}, { protects: [{ source: "crm", key: "order:42" }] })],
      [
        "precondition_refused",
        terms({ effect: { orderId: 7 } }, { protects: [{ key: "order:7" }] }),
      ],
    ]) {
      expect(await verdict(lineage.post("/leases", body)), JSON.stringify(body)).toBe(code);
    }
    expect(await lineage.sql("select id from leases")).toEqual([]);
  });

  test("a lease that is not fenced cannot be executed", async () => {
    const { lineage, plan } = await shopCase();
    const { id } = await lineage.lease(plan);
    expect(await verdict(lineage.post(`/leases/${id}/execute`, resend))).toBe("not_fenced");
  });
});

describe("adapters", () => {
  const at = (url) => ({ targets: [{ url, protects: [] }] });
  test.each([
    ["targets.0.url", at("http://127.0.0.1:1/refunds")],
    ["targets.0.url", at("https://user:pw@shop.example/")],
    ["targets.0.url", at("https://SHOP.example/a/../refunds")],
    ["targets.1.url", { targets: [...settings.targets, ...settings.targets] }],
    ["targets", { targets: [] }],
    ["mechanism", { mechanism: "custom" }],
    ["secretHeaders.Authorization", { secretHeaders: { Authorization: "STILLHOLDS_ADMIN_KEY" } }],
    ["secretHeaders", { secretHeaders: { "If-Match": "STILLHOLDS_TARGET_A" } }],
    [
      "secretHeaders",
      { runsIn: "client", secretHeaders: { Authorization: "STILLHOLDS_TARGET_A" } },
    ],
  ])("a bad %s is named and nothing is stored", async (field, change) => {
    const { status, body } = await api("PUT", "/v1/adapters/bad", { ...settings, ...change });
    expect([status, body.errors[0].field]).toEqual([400, field]);
    expect(await verdict(api("GET", "/v1/adapters/bad"))).toBe("adapter_not_found");
  });

  test("only an admin with no prefixes keeps them or rotates keys", async () => {
    for (const key of [
      await newKey(["gate", "adapter:kept"]),
      await newKey(["admin"], { prefixes: ["k"] }),
    ]) {
      expect(await verdict(api("PUT", "/v1/adapters/kept", settings, { key }))).toBe("forbidden");
      expect(await verdict(api("POST", "/v1/signing-keys/rotate", {}, { key }))).toBe("forbidden");
    }
    const { adapters } = sdk();
    expect(await adapters.put("kept", settings)).toMatchObject({
      timeoutMs: 5000,
      mechanism: "http_etag",
    });
    expect(await Array.fromAsync(adapters.list())).toContainEqual(await adapters.get("kept"));
    expect([await adapters.delete("kept"), await adapters.delete("kept")]).toEqual([
      { deleted: true },
      { deleted: false },
    ]);
  });
});

describe("signing keys", () => {
  test("a new secret brings a new key, and old receipts still verify", async () => {
    const { lease, run } = await shopCase();
    const { receipt } = await run(await lease());
    const bindings = { ...env, STILLHOLDS_SIGNING_SECRET: "a secret of its own" };
    const { body: keys } = await api("GET", "/v1/signing-keys", undefined, { key: null, bindings });
    expect(await verifyReceipt(receipt.jws, keys)).toMatchObject({
      valid: true,
      keyId: keys.keys.at(-2).kid,
      keyRetiredAt: keys.keys.at(-1).createdAt,
    });
    const { results } = await env.DB.prepare("select salt from signing_keys").all();
    expect(results.filter(({ salt }) => JSON.stringify(keys).includes(salt))).toEqual([]);
  });

  test("with D1 down, an adapter and a key that were seen still give a receipt", async () => {
    const { lease, run, ports } = await shopCase();
    const mine = await lease();
    await ports.signingKey();
    advanceClock(31_000);
    const down = vi.spyOn(env.DB, "prepare").mockImplementation(() => {
      throw new Error("D1 is down");
    });
    onTestFinished(() => down.mockRestore());
    expect((await run(mine)).receipt).toBeDefined();
    expect(down).toHaveBeenCalled();
  });

  test("a commit is reported even if its receipt cannot be signed yet", async () => {
    const { lease, run, ports, attempts } = await shopCase();
    const keyless = { ...ports, signingKey: () => Promise.reject(new Error("no key")) };
    const done = await run(await lease(), keyless);
    expect(done).toMatchObject({ attempt: { state: "committed" }, noReceipt: "not_signed_yet" });
    expect((await attempts.receipt(done.attempt)).statement.attemptId).toBe(done.attempt.id);
  });
});
