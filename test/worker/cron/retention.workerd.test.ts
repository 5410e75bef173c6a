import { createExecutionContext, createScheduledController } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { advanceClock, ok, sdk, verdict, withPlan } from "#test/support/workerd/api.ts";
import { ageAllHistory, DAY, pass } from "#test/support/workerd/time.ts";
import worker from "#worker/index.ts";

const { operations } = sdk();
const stored = async ({ name }) =>
  (
    await env.DB.prepare("select type from events where stream = ?").bind(`lineage/${name}`).raw()
  ).flat();
const cron = (settings) =>
  worker.scheduled(createScheduledController(), { ...env, ...settings }, createExecutionContext());

test("Cron drops old events only when asked to, and the rest still verifies and explains", async () => {
  const { lineage, plan } = await withPlan();
  const old = await ok(lineage.gateOnce(plan));
  const before = await lineage.history();
  advanceClock(40 * DAY);
  const recent = await ok(lineage.gateOnce(plan));
  await lineage.history();
  await cron({});
  expect(await lineage.history()).toHaveLength(4);

  await cron({ STILLHOLDS_HISTORY_DAYS: "30" });
  const { events, checkpoint } = await ok(lineage.get("/history"));
  expect(checkpoint).toEqual({ seq: 3, hash: before[2].hash });
  expect(events.map(({ seq }) => seq)).toEqual([4]);
  expect(verifyChain(events, checkpoint).ok).toBe(true);
  expect(await sdk().lineage(lineage.name).checkIntegrity()).toMatchObject({ ok: true });
  expect(await operations.explain(recent.decisionId)).toMatchObject({
    complete: true,
    facts: [{ key: "policy", version: "v1" }],
  });
  await expect(operations.explain(old.decisionId)).rejects.toThrow(/older than history is kept/);
});

test("a lineage whose whole history has aged goes on from its checkpoint", async () => {
  const { lineage, plan } = await withPlan();
  await ok(lineage.gateOnce(plan));
  const last = (await lineage.history()).at(-1);
  await ageAllHistory();
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  expect(await lineage.history()).toMatchObject([{ seq: last.seq + 1, prevHash: last.hash }]);
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
});

test("a publication stays in D1 only as long as its revision, or its lineage", async () => {
  const { lineage } = await withPlan();
  await lineage.publish("plan", ["policy"], { payload: "second" });
  await pass(lineage, 8 * DAY);
  await lineage.history();
  await ageAllHistory();
  expect(await stored(lineage)).toEqual(["artifact.published"]);
  await operations.deleteLineage(lineage.name);
  await ageAllHistory();
  expect(await stored(lineage)).toEqual([]);
});
