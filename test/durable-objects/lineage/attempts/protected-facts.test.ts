import { describe, expect, test } from "vitest";
import { offerPrecondition } from "#core/fencing/binding.ts";
import { withDefaults } from "#core/fencing/registration.ts";
import { echoOf } from "#core/fencing/wire.ts";
import { codeOf, EFFECT, lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";
import { migrations } from "../../../../migrations/lineage/index.ts";

const AGENT = { id: "agent", name: "agent", scopes: ["gate", "authority:shop"] };
const COMMIT = { outcome: "committed", commitId: "c1" };

/** A lineage whose agent sends fenced effects to a target that protects one fact. */
function shopIn(world, name = "a", fact = { key: "order" }) {
  const a = lineageIn(world, name);
  const agent = world.lineage(name, AGENT);
  const targets = [{ url: EFFECT.target, protects: [fact] }];
  const adapter = {
    name: "shop",
    ...withDefaults({ runsIn: "service", replay: "deduplicated", targets }),
  };
  const lease = async (plan, token, { protects, ...more } = {}) => {
    const precondition = offerPrecondition({ token, protects }, adapter, {
      lineage: name,
      ...EFFECT,
    });
    const answer = await agent(
      "acquire",
      a.terms(plan, { assurance: "fenced", precondition, ...more }),
    );
    return { ...answer, token };
  };
  const prepare = async ({ lease, token, ...denial }) => {
    if (!lease) return denial;
    const { id: leaseId, closureDigest, effectDigest, target, operation } = lease;
    const bound = { leaseId, closureDigest, effectDigest, target, operation };
    const evidence = { ...bound, authority: "shop", observedAt: new Date(world.now).toISOString() };
    return agent("prepare", {
      leaseId,
      effect: EFFECT.effect,
      token,
      evidence,
      protectable: [fact],
    });
  };
  const send = async (...terms) => prepare(await lease(...terms));
  const report = ({ attempt }, result) =>
    a.call("recordResult", {
      attemptId: attempt.id,
      report: { ...echoOf(attempt), ...result },
      witness: { kind: "service" },
    });
  return { ...a, lease, prepare, send, report, tries: (...terms) => codeOf(send(...terms)) };
}

async function ownOrder(version = "v1") {
  const world = objectWorld();
  const shop = shopIn(world);
  const order = await shop.observe("order", version);
  return {
    world,
    shop,
    order,
    plan: await shop.publish("plan", [await shop.publish("report", [order])]),
  };
}

test.each([
  ["a commit", COMMIT],
  ["a refusal for a moved token", { outcome: "not_committed", reason: "token_moved" }],
  ["a bare 412", { outcome: "precondition_failed" }],
])("after %s nothing pinned before it is sent, and a new plan is", async (_, result) => {
  const { shop, order, plan } = await ownOrder();
  const early = await shop.lease(plan, '"2"');
  // The caller's own list of protected facts cannot hide the move.
  await shop.report(await shop.send(plan, '"1"', { protects: [] }), result);

  expect(await shop.status(plan)).toBe("suspect");
  expect(await codeOf(shop.prepare(early))).toBe("lease_stale");
  expect(await shop.tries(plan, '"2"', { onceKey: "again" })).toBe("artifact_stale");
  expect(await codeOf(shop.call("waive", { key: "order", forMs: 1000, reason: "" }))).toBe(
    "cannot_waive",
  );

  const read = await shop.observe("order", "v1");
  expect(await shop.status(plan)).toBe("stale");
  expect(await shop.tries(await shop.publish("again", [order]), '"2"')).toBe("artifact_stale");
  expect(await shop.tries(await shop.publish("next", [read]), '"2"')).toBe("allowed");
  expect((await shop.call("checkIntegrity", {})).ok).toBe(true);
});

test("a version that is the spent token is no fresh read", async () => {
  const { shop, plan } = await ownOrder('"1"');
  await shop.report(await shop.send(plan, '"1"'), COMMIT);
  const next = async (version) => shop.publish("next", [await shop.observe("order", version)]);
  expect(await shop.tries(await next('"1"'), '"2"')).toBe("dependency_unverified");
  expect(await shop.tries(await next('"2"'), '"2"')).toBe("allowed");
});

test("a change that is observed before the result is recorded is not doubted", async () => {
  const { shop, plan } = await ownOrder();
  const sent = await shop.send(plan, '"1"');
  const next = await shop.publish("next", [await shop.observe("order", "v2")]);
  await shop.report(sent, COMMIT);
  expect(await shop.tries(next, '"2"')).toBe("allowed");
});

test("an open attempt holds back other tokens until it is known not to have run", async () => {
  const { world, shop, plan } = await ownOrder();
  const early = await shop.lease(plan, '"2"');
  const sent = await shop.send(plan, '"1"');
  expect(await codeOf(shop.prepare(early))).toBe("dependency_unverified");
  await shop.report(sent, { outcome: "indeterminate", cause: "timeout" });
  world.abort("lineage/a");
  await shop.observe("order", "v1");
  expect(await codeOf(shop.prepare(early))).toBe("dependency_unverified");

  const resend = {
    attemptId: sent.attempt.id,
    effect: EFFECT.effect,
    token: '"1"',
    allowsResend: true,
  };
  expect((await shop.call("recoverAttempt", resend)).next).toBe("send");
  await shop.report(sent, { outcome: "not_committed", reason: "cancelled" });
  expect(await shop.status(plan)).toBe("fresh");
  expect(await codeOf(shop.prepare(early))).toBe("allowed");
});

test("a dismissed attempt may have committed, and a restore does not forget that", async () => {
  const { shop, plan } = await ownOrder();
  const page = await shop.backUp();
  const sent = await shop.send(plan, '"1"');
  await shop.report(sent, { outcome: "indeterminate", cause: "timeout" });
  await shop.call("dismissAttempt", { attemptId: sent.attempt.id, reason: "Asked the shop." });
  await shop.restore(page);
  await shop.observe("order", "v1");
  expect(await shop.status(plan)).toBe("stale");
});

test.each([false, true])(
  "a source's fact moves for other lineages too (message lost: %s)",
  async (lost) => {
    const world = objectWorld();
    const source = world.source("s");
    await source("put", { kind: "push" });
    const read = async () =>
      (await source("observe", { key: "order", version: "v1", value: 1 })).observation;
    const order = await read();
    const [one, other] = ["a", "b"].map((name) =>
      shopIn(world, name, { source: "s", key: "order" }),
    );
    const [plan, theirs] = [
      await one.publish("plan", [order]),
      await other.publish("plan", [order]),
    ];
    if (lost)
      world.network = ({ call }, send) =>
        call === "moved" ? Promise.reject(new Error("lost")) : send();
    await one.report(await one.send(plan, '"1"'), COMMIT);
    expect(await one.tries(plan, '"2"')).toBe("artifact_stale");

    world.network = undefined;
    if (lost) await world.pass(1000);
    expect(await other.tries(theirs, '"2"')).toBe("dependency_unverified");
    const fresh = await read();
    expect(await other.tries(theirs, '"2"')).toBe("artifact_stale");
    expect(await one.tries(await one.publish("next", [fresh]), '"2"')).toBe("allowed");
  },
);

const ANY = { while: "true" };

test("a narrow pin from before a commit gets no send, whatever else is pinned beside it", async () => {
  const { shop, order, plan } = await ownOrder();
  const narrow = { ...order, pin: ANY };
  await shop.report(await shop.send(plan, '"1"'), COMMIT);
  const read = await shop.observe("order", "v2");
  for (const beside of [[], [read], [{ ...read, pin: { required: false } }]]) {
    const old = await shop.publish("old", [narrow, ...beside]);
    expect([old.status, await shop.tries(old, '"2"')]).toEqual(["fresh", "artifact_stale"]);
  }
  const next = await shop.publish("next", [read, { ...order, pin: { ...ANY, required: false } }]);
  expect(await shop.tries(next, '"2"')).toBe("allowed");
});

test.each([
  ["before", COMMIT, "artifact_stale"],
  ["after", COMMIT, "artifact_stale"],
  ["before", { outcome: "not_committed", reason: "cancelled" }, "allowed"],
  ["during", { outcome: "not_committed", reason: "cancelled" }, "allowed"],
])("an export from %s a send keeps its fate for a narrow pin", async (when, result, code) => {
  const world = objectWorld();
  const source = world.source("s");
  await source("put", { kind: "push" });
  const read = async () =>
    (await source("observe", { key: "order", version: "v1", value: 1 })).observation;
  const shop = shopIn(world, "a", { source: "s", key: "order" });
  const plan = await shop.publish("plan", [{ ...(await read()), pin: ANY }]);
  const before = await shop.backUp();
  const sent = await shop.send(plan, '"1"');
  const during = await shop.backUp();
  await shop.report(sent, result);
  const now = await read();
  const after = await shop.backUp();
  await shop.call("remove", {});
  await shop.restore({ before, during, after }[when]);

  expect(await shop.status(plan)).toBe("fresh");
  expect(await shop.tries(plan, '"2"')).toBe(code);
  expect(await shop.tries(await shop.publish("next", [now]), '"2"')).toBe("allowed");
});

const expire = async ({ world, shop }) => {
  await shop.call("putSettings", { expireAfterIdleMs: 1000 });
  await world.pass(5000);
};

describe.each([
  ["a deletion", ({ shop }) => shop.call("remove", {})],
  ["an expiry", expire],
])("%s forgets no commit", (_, end) => {
  async function committedOnSource(network) {
    const world = objectWorld();
    const source = world.source("s");
    await source("put", { kind: "push" });
    const read = async () =>
      (await source("observe", { key: "order", version: "v1", value: 1 })).observation;
    const shop = shopIn(world, "a", { source: "s", key: "order" });
    const order = await read();
    const plan = await shop.publish("plan", [order]);
    world.network = network;
    await shop.report(await shop.send(plan, '"1"'), COMMIT);
    world.network = undefined;
    return { world, shop, order, read };
  }

  test("a narrow pin from before it gets no send", async () => {
    const { world, shop, order, read } = await committedOnSource();
    const now = await read();
    await end({ world, shop });
    expect(await codeOf(shop.call("status", {}))).toBe("lineage_not_found");
    const old = await shop.publish("plan", [{ ...order, pin: ANY }]);
    expect(await shop.tries(old, '"2"')).toBe("artifact_stale");
    expect(await shop.tries(await shop.publish("next", [now]), '"2"')).toBe("allowed");
  });

  test("a source that has yet to hear of it is still told", async () => {
    const { world, shop, order } = await committedOnSource(() => Promise.reject(new Error("lost")));
    await end({ world, shop });
    await world.pass(1000);
    const other = lineageIn(world, "b");
    expect(await other.gate(await other.publish("plan", [order]))).toBe("dependency_unverified");
  });

  test("a version that is the spent token is still no fresh read", async () => {
    const { world, shop, plan } = await ownOrder('"1"');
    await shop.report(await shop.send(plan, '"1"'), COMMIT);
    await end({ world, shop });
    const next = async (version) => shop.publish("next", [await shop.observe("order", version)]);
    expect(await shop.tries(await next('"1"'), '"2"')).toBe("dependency_unverified");
    expect(await shop.tries(await next('"2"'), '"2"')).toBe("allowed");
  });
});

test.each([
  [COMMIT, "artifact_stale", "allowed"],
  [{ outcome: "precondition_failed" }, "artifact_stale", "allowed"],
  [{ outcome: "not_committed", reason: "token_moved" }, "artifact_stale", "allowed"],
  [{ outcome: "indeterminate", cause: "timeout" }, "dependency_unverified", "allowed"],
  [{ outcome: "not_committed", reason: "cancelled" }, "allowed", "dependency_unverified"],
])("an attempt of the first release that ended in %o still counts", async (result, old, next) => {
  const { world, shop, order, plan } = await ownOrder();
  await shop.report(await shop.send(plan, '"1"'), result);
  // That release learnt nothing from an attempt.
  const sql = (text) => world.sql("lineage/a", text);
  sql("delete from protected_facts");
  sql("update facts set state = 'current', doubt_at = null, cause = null");
  sql(migrations.flat().find((text) => text.includes("INSERT INTO `protected_facts`")));
  world.abort("lineage/a");
  await world.pass(1000);

  // The target itself refuses a token that it has left.
  expect((await shop.lease(plan, '"1"')).lease).toBeDefined();
  expect(await shop.tries(plan, '"2"')).toBe(old);
  expect(await shop.tries(await shop.publish("next", [order]), '"3"')).toBe(next);
});

test("a listed effect can bind its token and its onceKey", async () => {
  const { shop, order } = await ownOrder();
  const plan = await shop.publish("bound", [order], {
    effects: [{ ...EFFECT, token: '"1"', onceKey: "refund" }],
  });
  const refused = [
    await shop.tries(plan, '"2"', { onceKey: "refund" }),
    await shop.tries(plan, '"1"', { onceKey: "other" }),
    await shop.tries(plan, '"1"'),
    await shop.gate(plan, { onceKey: "refund" }),
  ];
  expect(refused).toEqual(Array(4).fill("effect_not_authorized"));
  const { attempt } = await shop.send(plan, '"1"', { onceKey: "refund" });
  const plain = await shop.publish("plain", [order], { effects: [EFFECT] });
  expect(plain.effectDigests).toEqual([attempt.effectDigest]);
});
