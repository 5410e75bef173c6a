import { expect, test, vi } from "vitest";
import { guard } from "#client/index.ts";
import { agentOf, all, outcomesIn } from "#test/support/agents.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const effect = { orderId: "42", cents: 40 };
const HOUR_MS = 3_600_000;

async function proposed(options) {
  const agent = await agentOf(service);
  const prefix = service.freshLineage().name;
  const order = { balance: 900, note: "" };
  const run = vi.fn(async () => "paid");
  // Built anew for each call, as another process would, so that nothing is shared in memory.
  const refund = (more) =>
    guard(({ orderId }) => agent.lineage(`${prefix}-${orderId}`), {
      target: "payments",
      operation: "refund",
      facts: () => ({ order: { read: () => ({ value: order }), except: ["/note"] } }),
      run,
      ...options,
      ...more,
    });
  const { id, revision } = await refund().propose(effect);
  return {
    order,
    run,
    person: service.stillholds.lineage(`${prefix}-42`),
    call: (more) => refund(more)({ id, revision }, effect),
    keys: () => run.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey),
    rule: (require) =>
      service.stillholds.rules.put(prefix, { match: { prefixes: [prefix] }, require }),
  };
}

test("it asks, resumes after a harmless change, and runs once", async () => {
  const { order, run, person, call } = await proposed({ approval: { summary: () => "Damaged." } });
  const { code, approval } = await call();
  expect([code, approval.state]).toEqual(["approval_required", "pending"]);
  expect(await person.approvals.get(approval)).toMatchObject({ effect, summary: "Damaged." });
  expect((await call({ approval: { waitMs: 50 } })).approval).toEqual(approval);
  await person.approvals.approve(approval);
  order.note = "Leave it at the door.";
  expect(await call()).toMatchObject({ value: "paid", approval: { id: approval.id } });
  expect((await call()).code).toBe("effect_already_used");
  expect(run).toHaveBeenCalledOnce();
});

test.each([
  ["approve", 900, { allowed: true }, "used"],
  ["reject", 900, { code: "approval_refused" }, "rejected"],
  ["approve", 12, { code: "lease_stale", observed: ["order"] }, "void"],
])(
  "it waits for a person to %s, and reads the balance %i after",
  async (answer, balance, result, state) => {
    const { order, run, person, call } = await proposed();
    let answered;
    const onPending = ({ id, lineage }) => {
      order.balance = balance;
      answered = service.stillholds.lineage(lineage).approvals[answer](id);
    };
    expect(await call({ approval: { waitMs: 60_000, onPending } })).toMatchObject(result);
    await answered;
    expect(await all(person.approvals.list())).toMatchObject([{ state }]);
    expect(run).toHaveBeenCalledTimes(result.allowed ? 1 : 0);
  },
);

test("nobody is asked about a stale plan, or an effect that `when` excuses", async () => {
  const { person, call } = await proposed({ approval: true });
  expect((await call({ approval: { when: ({ cents }) => cents > 40 } })).allowed).toBe(true);
  await person.facts.set("order", { value: { balance: 12 } });
  expect((await call()).code).toBe("artifact_stale");
  expect(await all(person.approvals.list())).toEqual([]);
});

test("a rule makes it ask, and may declare the API idempotent", async () => {
  const { run, person, call, keys, rule } = await proposed();
  await rule({ approvals: 1, onceKey: "refund", deduplicatesForMs: HOUR_MS });
  await person.approvals.approve((await call()).approval);
  run.mockRejectedValueOnce(new Error("503"));
  const { idempotencyKey, retries } = await call();
  expect([retries, keys()]).toEqual([1, [idempotencyKey, idempotencyKey]]);
});

test.each([
  ["a onceKey", { onceKey: () => "refund" }],
  ["an approval", { approval: true }],
])("under %s, a later call takes up a refund that every try lost", async (_, options) => {
  const { run, person, call, keys } = await proposed({
    ...options,
    deduplicatesForMs: HOUR_MS,
    retries: 1,
  });
  if (options.approval) await person.approvals.approve((await call()).approval);
  run.mockRejectedValueOnce(new Error("503")).mockRejectedValueOnce(new Error("502"));
  await expect(call()).rejects.toThrow("502");
  const { idempotencyKey } = await call();
  expect(keys()).toEqual(Array(3).fill(idempotencyKey));
  expect(await outcomesIn(person)).toEqual(["done"]);
  expect((await call()).code).toBe("effect_already_used");
});

test("with no onceKey, every try still has one idempotency key", async () => {
  const { run, call, keys } = await proposed({ deduplicatesForMs: HOUR_MS });
  run.mockRejectedValueOnce(new Error("503"));
  await call();
  await call();
  expect(keys()).toEqual(Array(3).fill(keys()[0]));
});

test("a plan that stops holding between two tries is not tried again", async () => {
  const { order, run, person, call } = await proposed({
    onceKey: () => "refund",
    deduplicatesForMs: HOUR_MS,
  });
  run.mockImplementation(async () => {
    order.balance = 860;
    throw new Error("503");
  });
  await expect(call()).rejects.toThrow("503");
  expect(run).toHaveBeenCalledOnce();
  expect(await outcomesIn(person)).toEqual(["unknown"]);
});

test("shadow mode runs despite a denial, records it as such, and asks nobody", async () => {
  const { order, person, call } = await proposed({ shadow: true, approval: true });
  order.balance = 12;
  const { value, decisionId, shadowDenial } = await call();
  expect([value, shadowDenial.code]).toEqual(["paid", "lease_stale"]);
  const { decision } = await service.stillholds.operations.explain(decisionId);
  expect(decision).toMatchObject({ allowed: false, shadow: true });
  expect(await all(person.approvals.list())).toEqual([]);
});
