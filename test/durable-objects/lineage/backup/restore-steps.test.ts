import { expect, onTestFinished, test, vi } from "vitest";
import { sealPage } from "#core/backup-page.ts";
import { codeOf, lineageIn } from "#test/support/lineage-calls.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";

/** Cuts an export's records into pages of these sizes, and one for the rest. */
function paged({ digest: _, start, records, ...page }, sizes = [2, 2, 2]) {
  const left = [...records];
  return [...sizes, Infinity].map((size, n) =>
    sealPage({
      ...page,
      start: n === 0 ? start : undefined,
      after: n === 0 ? null : `${n}`,
      records: left.splice(0, size),
      next: size === Infinity ? null : `${n + 1}`,
    }),
  );
}

async function exported() {
  const world = objectWorld();
  const a = lineageIn(world);
  await world.source("policy")("put", { kind: "push" });
  await world.source("policy")("observe", { key: "limit", version: "v1", value: 1 });
  const limit = { source: "policy", key: "limit", generation: 1 };
  const basis = await a.publish("basis", [await a.observe("order", "v1"), limit]);
  const plan = await a.publish("plan", [basis]);
  await a.gate(plan, { onceKey: "before" });
  const whole = await a.backUp();
  await a.gate(plan, { onceKey: "after" });
  await a.call("flush", {});
  /** Sends every page. The last one's answer comes only once the alarm has run. */
  async function send(pages) {
    for (const page of pages.slice(0, -1)) await a.call("restorePage", { page });
    const last = a.call("restorePage", { page: pages.at(-1) });
    last.catch(() => {});
    await expect.poll(async () => (await a.call("status", {})).restoring).toBe(true);
    return { last };
  }
  return { world, a, plan, whole, send };
}

test.each([0, 1, 2])(
  "a restore goes on after a restart at step %i, and takes no work meanwhile",
  async (steps) => {
    const { world, a, plan, whole, send } = await exported();
    const pages = paged(whole);
    await send(pages);
    if (steps > 0) await world.pass(steps - 1);
    world.abort("lineage/a");

    const status = await a.call("status", {});
    expect(status).toMatchObject({ faulted: true, restoring: true, fault: { cause: "restored" } });
    const tries = [
      a.call("gateOnce", a.terms(plan)),
      a.call("observe", { key: "new", version: "v1", value: 1 }),
      ...["recover", "remove", "exportPage"].map((call) => a.call(call, {})),
      a.call("restorePage", { page: pages[0] }),
    ];
    expect(await Promise.all(tries.map(codeOf))).toEqual(tries.map(() => "unavailable"));

    const repeated = a.call("restorePage", { page: pages.at(-1) });
    await world.pass(1000);
    expect(await repeated).toEqual({ restored: true, epoch: status.epoch });
    expect(await a.gate(plan)).toBe("lineage_faulted");
    await a.recover();
    expect(await a.gate(plan)).toBe("dependency_unverified");
    await a.observe("order", "v1");
    for (const onceKey of ["before", "after"])
      expect(await a.gate(plan, { onceKey })).toBe("effect_already_used");
    expect(await a.gate(plan)).toBe("allowed");
    expect((await a.call("checkIntegrity", {})).ok).toBe(true);
  },
);

test("a call that waited for a source since before the restore writes nothing into it", async () => {
  const { world, a, plan, whole, send } = await exported();
  await world.pass(120_000);
  const stop = barrier();
  world.network = (_, call) => call().then(stop.wait);
  const waiting = a.gate(plan);
  await stop.reached;
  const { last } = await send(paged(whole));
  stop.open();
  expect(await waiting).toBe("unavailable");
  await world.pass(1000);
  expect((await last).restored).toBe(true);
});

test("a job that a restore overtakes writes nothing, logs no failure, and runs afterwards", async () => {
  const { world, a, plan, whole, send } = await exported();
  const logged = vi.spyOn(console, "error");
  onTestFinished(() => logged.mockRestore());
  await a.call("restorePage", { page: whole });
  const stop = barrier();
  world.beforeHistoryRead = stop.wait;
  const passing = world.pass(1000);
  await stop.reached;
  world.beforeHistoryRead = undefined;
  const { last } = await send(paged(whole));
  stop.open();
  await passing;
  await world.pass(1000);
  await last;
  expect(logged).not.toHaveBeenCalled();
  await a.recover();
  await a.observe("order", "v1");
  expect(await a.gate(plan, { onceKey: "after" })).toBe("effect_already_used");
});

const without = (type) => (records) =>
  records.toSpliced(
    records.findIndex((one) => one.type === type),
    1,
  );
const twice = (type, more) => (records) => [
  ...records,
  { ...records.find((one) => one.type === type), ...more },
];

test.each([
  ["lacks a fact", without("fact")],
  ["lacks a parent", without("revision")],
  ["repeats a source", twice("source")],
  ["repeats a fact's id", twice("fact", { key: "other" })],
  ["repeats a fact's key", twice("fact", { id: 9 })],
  ["repeats a version", twice("version")],
  ["repeats a revision's id", twice("revision", { revision: 9 })],
  ["repeats a revision's number", twice("revision", { id: 9 })],
  [
    "repeats an edge",
    twice("revision", {
      id: 9,
      revision: 9,
      parents: Array(2).fill({ parent: 1, required: true }),
    }),
  ],
])("an export that %s is refused before anything is dropped", async (_, damage) => {
  const { a, plan, whole } = await exported();
  for (const sizes of [[], [3, 3]]) {
    const sending = async () => {
      for (const page of paged({ ...whole, records: damage(whole.records) }, sizes))
        await a.call("restorePage", { page });
    };
    await expect(sending()).rejects.toThrow("repeats a record, or names one that the export lacks");
    expect(await a.gate(plan)).toBe("allowed");
  }
});
