import { expect, test, vi } from "vitest";
import { guard, Stillholds } from "#client/index.ts";
import { cutOff, intercepted, outcomesIn, runExample } from "#test/support/agents.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const action = { target: "payments", operation: "refund" };
const effect = { orderId: "42", cents: 8000 };

async function planned() {
  const lineage = service.freshLineage();
  const order = { version: "v1", value: { cents: 8000 } };
  const replan = async () => {
    const reads = lineage.track();
    await reads.observe("order", () => order);
    return reads.publish({ id: "plan", kind: "plan", payload: order.version });
  };
  const run = vi.fn(async () => "paid");
  const options = { ...action, facts: () => ({ order: () => order }), run };
  const refund = (more = {}, through = lineage) => guard(through, { ...options, ...more });
  const keys = () => run.mock.calls.map(([, context]) => context.idempotencyKey);
  return { lineage, order, replan, plan: await replan(), run, refund, keys };
}

const once = { onceKey: ({ orderId }) => `refund:${orderId}` };

test("one request decides, the function runs, and its outcome is reported", async () => {
  const { lineage, plan, refund, run } = await planned();
  const steps = [];
  const watched = intercepted(service, lineage, (path, send) => {
    steps.push(path.split("/").at(-1));
    return send();
  });
  run.mockImplementation(() => steps.push("run") && "paid");
  const result = await refund({}, watched)(plan, effect, { reference: "ticket-7" });
  expect(result).toMatchObject({ allowed: true, value: "paid", reported: true });
  expect(steps).toEqual(["gate", "run", "outcome"]);
  expect(await lineage.leases.get(result.leaseId)).toMatchObject({
    outcome: "done",
    reference: "ticket-7",
  });
});

test("a change that only the re-read sees denies, and is named", async () => {
  const { order, plan, refund, run } = await planned();
  order.version = "v2";
  expect(await refund()(plan, effect)).toMatchObject({
    allowed: false,
    code: "lease_stale",
    changed: [{ key: "order", pinnedVersion: "v1", version: "v2" }],
  });
  expect(run).not.toHaveBeenCalled();
});

test("an unreachable service never runs the function", async () => {
  const { lineage, plan, refund, run } = await planned();
  const gone = await startOrigin({ "*": (_, response) => void response.destroy() });
  const lost = new Stillholds({ url: gone.url, key: "k", retries: 0 }).lineage(lineage.name);
  await expect(refund({}, lost)(plan, effect)).rejects.toMatchObject({ code: "unreachable" });
  await gone.close();
  expect(run).not.toHaveBeenCalled();
});

test.each([
  ["a reader that fails", { facts: () => ({ order: cutOff }) }, /fetch failed/],
  ["a reader that gives nothing", { facts: () => ({ order: () => ({}) }) }, /not JSON/],
  ["a fact that was not pinned", { facts: () => ({ oder: () => ({ value: 1 }) }) }, /"oder"/],
  ["an onceKey that gives nothing", { onceKey: () => undefined }, /onceKey gave no text/],
])("%s throws before anything runs", async (_, options, message) => {
  const { plan, refund, run } = await planned();
  await expect(refund(options)(plan, effect)).rejects.toThrow(message);
  expect(run).not.toHaveBeenCalled();
});

test("of many racing calls under one onceKey, one runs", async () => {
  const { plan, refund, run } = await planned();
  const results = await Promise.all(Array.from({ length: 8 }, () => refund(once)(plan, effect)));
  expect(results.filter(({ code }) => code === "effect_already_used")).toHaveLength(7);
  expect(run).toHaveBeenCalledOnce();
});

test.each([
  ["nothing is said", undefined],
  ["noEffect says no", () => false],
  ["noEffect gives a promise", async () => false],
  ["noEffect itself throws", (error) => error.response.status === 402],
])("an error is unknown and keeps the onceKey when %s", async (_, noEffect) => {
  const { lineage, plan, refund, run } = await planned();
  const error = new Error("socket hang up");
  run.mockRejectedValueOnce(error);
  await expect(refund({ ...once, noEffect })(plan, effect)).rejects.toBe(error);
  expect(await outcomesIn(lineage)).toEqual(["unknown"]);
  expect((await refund(once)(plan, effect)).code).toBe("effect_already_used");
});

test("an error with no effect frees the onceKey, and a replan keeps the idempotency key", async () => {
  const { lineage, order, replan, plan, refund, run, keys } = await planned();
  run.mockRejectedValueOnce(new Error("declined"));
  const options = { ...once, noEffect: (error) => error.message === "declined" };
  await expect(refund(options)(plan, effect)).rejects.toThrow("declined");
  order.version = "v2";
  expect((await refund(options)(await replan(), { cents: 8000, orderId: "42" })).value).toBe(
    "paid",
  );
  expect(await outcomesIn(lineage)).toEqual(["failed_no_effect", "done"]);
  expect(keys()[1]).toBe(keys()[0]);
});

test("without an onceKey, the idempotency key follows the revision and the effect", async () => {
  const { replan, plan, refund, keys } = await planned();
  await refund()(plan, effect);
  await refund()(plan, effect);
  await refund()(plan, { ...effect, cents: 1 });
  await refund()(await replan(), effect);
  expect(keys()[1]).toBe(keys()[0]);
  expect(new Set(keys()).size).toBe(3);
});

test("the idempotency key is the same in every process and release", async () => {
  const lineage = service.stillholds.lineage("golden");
  const plan = await lineage.track().publish({ id: "plan", kind: "plan", payload: null });
  const run = (_, { idempotencyKey }) => idempotencyKey;
  const { value } = await guard(lineage, { ...action, ...once, facts: () => ({}), run })(
    plan,
    effect,
  );
  expect(value).toMatchInlineSnapshot(`"8039ff6b-7a91-8272-8006-de76ea2bc12f"`);
});

test("an allow that is lost on the way is asked for again, and runs once", async () => {
  const { lineage, plan, refund, run } = await planned();
  let lose = true;
  const lossy = intercepted(service, lineage, async (_, send) => {
    const response = await send();
    if (!lose) return response;
    lose = false;
    return cutOff();
  });
  expect(await refund(once, lossy)(plan, effect)).toMatchObject({ replayed: true, value: "paid" });
  expect(run).toHaveBeenCalledOnce();
});

test("a report that fails does not hide the result", async () => {
  const { lineage, plan, refund } = await planned();
  const mute = intercepted(service, lineage, (path, send) =>
    path.endsWith("/outcome") ? cutOff() : send(),
  );
  expect(await refund({}, mute)(plan, effect)).toMatchObject({ value: "paid", reported: false });
});

test("what runs is what was gated, whatever becomes of the caller's object", async () => {
  const { lineage, plan, refund, run } = await planned();
  const mine = { ...effect };
  const meddling = intercepted(service, lineage, (_, send) => {
    mine.cents = 999_999;
    return send();
  });
  await refund({}, meddling)(plan, mine);
  expect(run.mock.calls[0][0]).toEqual(effect);
});

test("a call that is aborted as its allow arrives runs nothing and frees the onceKey", async () => {
  const { lineage, plan, refund, run } = await planned();
  const controller = new AbortController();
  const aborting = intercepted(service, lineage, async (_, send) => {
    const response = new Response(await (await send()).text());
    controller.abort(new Error("cancelled"));
    return response;
  });
  await expect(refund(once, aborting)(plan, effect, controller)).rejects.toThrow("cancelled");
  expect(run).not.toHaveBeenCalled();
  expect(await outcomesIn(lineage)).toEqual(["failed_no_effect"]);
});

test("the example pays once, and only the amount that still holds", async () => {
  expect(await runExample("guard-refund.mjs", service)).toEqual([
    "Asking for approval to refund 8000 cents.",
    expect.stringMatching(/^Not paid \(lease_stale\): "order:42"/),
    "Asking for approval to refund 5000 cents.",
    expect.stringMatching(/^Paid 5000 cents/),
    expect.stringMatching(/^Not paid \(effect_already_used\)/),
  ]);
});
