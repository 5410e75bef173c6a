import { beforeEach, expect, test } from "vitest";
import { offerPrecondition } from "#core/fencing/binding.ts";
import { withDefaults } from "#core/fencing/registration.ts";
import { LIMITS } from "#core/limits.ts";
import { bodyFor } from "#objects/notify/body.ts";
import { objectWorld } from "#test/support/objects.ts";
import { startOrigin } from "#test/support/origin.ts";

const artifact = { id: "plan", revision: 1 };
const EFFECT = { artifact, effect: { to: "PRIVATE" }, target: "shop", operation: "refund" };

let receiver;
let world;
let orders;
const heard = async (ms = 2000) => {
  await world.pass(ms);
  expect(receiver.requestsTo("/default").map(({ body }) => JSON.parse(body).type)).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/denied|outcome/)]),
  );
  const bodies = receiver.requestsTo("/chosen").map(({ body }) => body);
  expect(bodies.join()).not.toContain("PRIVATE");
  return bodies.map((body) => JSON.parse(body));
};
const inFormat = (format, notice) =>
  JSON.parse(
    bodyFor(
      { format, serviceUrl: "https://stillholds.example" },
      { kind: "lineage", name: "orders" },
      JSON.stringify(notice),
    ),
  );

beforeEach(async () => {
  receiver = await startOrigin({ "*": { status: 200 } });
  world = objectWorld();
  orders = world.lineage("orders");
  await orders("observe", { key: "limit", version: "v1", value: "PRIVATE" });
  const dependencies = [{ key: "limit", generation: 1 }];
  await orders("publish", {
    artifact: { id: "plan", kind: "plan", payload: {}, dependencies, completeness: "observed" },
  });
  const on = ["denied", "outcome_unknown"];
  await orders("putEndpoint", { name: "chosen", url: `${receiver.url}/chosen`, on });
  await orders("putEndpoint", { name: "default", url: `${receiver.url}/default` });
  return receiver.close;
});

test("a denial is told with its code and what changed, but with no value or diff", async () => {
  await orders("gateOnce", EFFECT);
  await orders("observe", {
    key: "limit",
    version: "v2",
    value: "PRIVATE 2",
    expectedGeneration: 1,
  });
  const denial = await orders("gateOnce", { ...EFFECT, reference: "order-7" });
  expect(JSON.stringify(denial.changed)).toContain("PRIVATE");
  const { decisionId } = denial;
  const notices = await heard();
  expect(notices).toMatchObject([
    {
      type: "lineage.denied",
      data: {
        lineage: "orders",
        event: {
          type: "gate.denied",
          data: {
            decisionId,
            code: "artifact_stale",
            reference: "order-7",
            changed: [{ key: "limit" }],
          },
        },
      },
    },
  ]);
  expect(inFormat("slack", notices[0]).text).toBe(
    '"admin" was denied "refund" on "shop" in lineage orders: artifact_stale, because of "limit".',
  );
  expect(inFormat("webhook", notices[0]).data.link).toBe(
    `https://stillholds.example/console/#/explain?find=${decisionId}`,
  );
});

test("a denial leaves out the onceKey, which a rule makes of the effect's values", async () => {
  await orders("gateOnce", { ...EFFECT, onceKey: "PRIVATE" });
  await orders("gateOnce", { ...EFFECT, onceKey: "PRIVATE", shadow: true });
  const [notice] = await heard();
  expect(inFormat("slack", notice).text).toMatch(/would have been denied .* effect_already_used/);
});

test("an outcome reported as unknown is told without its note, and a known one is not told", async () => {
  const [lost, done] = [await orders("gateOnce", EFFECT), await orders("gateOnce", EFFECT)];
  await orders("reportOutcome", { leaseId: lost.leaseId, outcome: "unknown", note: "PRIVATE" });
  await orders("reportOutcome", { leaseId: done.leaseId, outcome: "done" });
  const notices = await heard();
  expect(notices).toMatchObject([
    { type: "lineage.outcome_unknown", data: { event: { data: { leaseId: lost.leaseId } } } },
  ]);
  expect(inFormat("slack", notices[0]).text).toContain(lost.decisionId);
});

test("an effect that nobody reports on is told once, when doctor starts to count it", async () => {
  const retryable = { ...EFFECT, deduplicatesForMs: 86_400_000 };
  const [silent, done] = [await orders("gateOnce", retryable), await orders("gateOnce", retryable)];
  await orders("gateOnce", EFFECT);
  await orders("reportOutcome", { leaseId: done.leaseId, outcome: "done" });
  expect(await heard(LIMITS.outcomeWithinMs - 1)).toEqual([]);
  world.abort("lineage/orders");
  expect(await heard(86_400_000)).toMatchObject([
    { data: { event: { type: "outcome.overdue", data: { decisionId: silent.decisionId } } } },
  ]);
  expect((await orders("status", {})).unknownOutcomes).toBe(1);
  await orders("reportOutcome", { leaseId: silent.leaseId, outcome: "done" });
  expect((await orders("status", {})).unknownOutcomes).toBeUndefined();
});

test("a fenced effect whose sender is never heard from is told", async () => {
  const adapter = {
    name: "shop",
    ...withDefaults({
      runsIn: "client",
      replay: "deduplicated",
      targets: [{ url: "shop", protects: [] }],
    }),
  };
  const token = '"PRIVATE"';
  const precondition = offerPrecondition({ token }, adapter, { lineage: "orders", ...EFFECT });
  const agent = world.lineage("orders", { id: "a", name: "a", scopes: ["gate", "authority:shop"] });
  const { lease } = await agent("acquire", { ...EFFECT, assurance: "fenced", precondition });
  const { id: leaseId, closureDigest, effectDigest, target, operation } = lease;
  const observedAt = new Date(world.now).toISOString();
  const evidence = {
    leaseId,
    closureDigest,
    effectDigest,
    target,
    operation,
    authority: "shop",
    observedAt,
  };
  const { attempt } = await agent("prepare", { leaseId, effect: EFFECT.effect, token, evidence });
  expect(await heard(3_600_000)).toMatchObject([
    {
      type: "lineage.outcome_unknown",
      data: { event: { data: { attempt: { id: attempt.id, state: "indeterminate" } } } },
    },
  ]);
});
