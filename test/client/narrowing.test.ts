import { describe, expect, test } from "vitest";
import { guard, LIMITS, Stillholds } from "#client/index.ts";
import { outcomesIn } from "#test/support/agents.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";
import { shellOn } from "../cli/shell.ts";

const service = sharedService();
const draft = { id: "plan", kind: "plan", payload: null };
const action = { target: "payments", operation: "refund" };
const effect = { cents: 40 };
const order = { balance: 900, note: "", items: [{ sku: "a", price: 5 }] };
const BALANCE_FELL = [{ path: "/balance", from: 900, to: 12 }];

describe("a tracker", () => {
  test("gives only the fields that it pinned, of a reader, a fact and a source", async () => {
    const lineage = service.freshLineage();
    const source = service.stillholds.source(lineage.name);
    await source.put({ kind: "push" });
    await source.set("order", { value: order });
    const narrowing = { fields: ["/balance", "/items/*/price"] };
    const reads = lineage.track();
    const values = [
      await reads.observe("order", () => ({ value: order }), narrowing),
      (await reads.fact("order", narrowing)).value,
      (await reads.source(source.name, "order", narrowing)).value,
    ];
    expect(values).toEqual(Array(3).fill({ balance: 900, items: [{ price: 5 }] }));
    const plan = await reads.publish(draft);

    for (const owner of [lineage.facts, source])
      await owner.set("order", { value: { ...order, note: "x" } });
    expect((await lineage.gate({ artifact: plan, effect, ...action })).allowed).toBe(true);
    await lineage.facts.set("order", { value: { ...order, balance: 12 } });
    const { items } = await lineage.reconciliation({ key: "order" });
    expect(items).toMatchObject([{ cause: { diff: BALANCE_FELL } }]);
    expect((await lineage.reconciliation({ key: "other" })).items).toEqual([]);
    expect(await lineage.facts.at("order", 1)).toMatchObject({ status: "past", value: order });
  });

  test("keeps a pin for each narrowing and each generation, and all must hold", async () => {
    const lineage = service.freshLineage();
    const reads = lineage.track();
    const read = (balance, narrowing) =>
      reads.observe("order", () => ({ value: { ...order, balance } }), narrowing);
    await read(5, { fields: ["/note"] });
    await read(5, { while: "value.balance >= pinned.balance" });
    await read(10, { while: "value.balance >= pinned.balance" });
    await read(10, { while: "value.balance >= pinned.balance" });
    expect(reads.dependencies).toHaveLength(3);
    expect((await reads.publish(draft)).status).toBe("fresh");
    await lineage.facts.set("order", { value: { ...order, balance: 7 } });
    expect((await lineage.artifacts.get("plan")).status).toBe("stale");
  });

  test.each([
    [{ fields: ["/blance"] }, "has no /blance"],
    [{ fields: [] }, "must name a part"],
    [{ except: ["note"] }, "JSON Pointers"],
    [{ except: "/note" }, "JSON Pointers"],
    [{ except: ["/note"], fields: ["/balance"] }, "not both"],
  ])("refuses %j, and pins nothing", async (narrowing, message) => {
    const reads = service.freshLineage().track();
    await expect(reads.observe("order", () => ({ value: order }), narrowing)).rejects.toThrow(
      message,
    );
    expect(reads.dependencies).toEqual([]);
  });
});

describe("guard's re-reads", () => {
  /** Plans on these readings, and keeps the body of each gate call. */
  async function planned(readings, narrowing = {}, more = {}) {
    const sent = [];
    const lineage = new Stillholds({
      url: service.url,
      key: ADMIN_KEY,
      timeoutMs: 60_000,
      fetch(url, init) {
        if (url.endsWith("/gate")) sent.push(init.body);
        return fetch(url, init);
      },
    }).lineage(service.freshLineage().name);
    const readers = Object.keys(readings).map((key) => [
      key,
      { read: () => readings[key], ...narrowing },
    ]);
    const refund = guard(lineage, {
      ...action,
      facts: () => Object.fromEntries(readers),
      run() {},
      ...more,
    });
    const plan = await refund.propose(effect);
    return { lineage, sent, run: () => refund(plan, effect) };
  }

  test.each([false, true])("judge a narrow pin on the value (own versions: %s)", async (own) => {
    const at = (version, change) => ({
      version: own ? version : undefined,
      value: { ...order, ...change },
    });
    const readings = { order: at("v1") };
    const { lineage, run } = await planned(readings, { except: ["/note"] });
    readings.order = at("v2", { note: "x" });
    expect((await run()).allowed).toBe(true);
    readings.order = at("v3", { balance: 12 });
    const detail = '"order" changed: /balance 900 → 12.';
    expect(await run()).toMatchObject({
      allowed: false,
      detail,
      changed: [{ diff: BALANCE_FELL }],
    });
    expect((await lineage.reconciliation()).items).toEqual([]);
  });

  test("compare a whole pin by the reader's own version, whatever its value", async () => {
    const readings = { order: { version: "v1", value: order } };
    const { run } = await planned(readings);
    for (const value of [{ fetchedAt: 2 }, new Map(), undefined, 2 ** 60]) {
      readings.order = { version: "v1", value };
      expect((await run()).allowed).toBe(true);
    }
    readings.order = { version: "v2", value: { ...order, balance: 12 } };
    expect((await run()).changed).toMatchObject([{ version: "v2", diff: BALANCE_FELL }]);
  });

  test("never send a digestOnly value, and fit large ones into one request", async () => {
    const large = (name) => [name, { value: name.repeat(LIMITS.valueBytes - 10) }];
    const readings = {
      ...Object.fromEntries([..."abcde"].map(large)),
      secret: { value: "hunter2", digestOnly: true },
    };
    const { sent, run } = await planned(readings);
    expect((await run()).allowed).toBe(true);
    readings.e = { value: "f".repeat(2 * LIMITS.valueBytes) };
    readings.secret = { value: "hunter3", digestOnly: true };
    expect((await run()).changed).toMatchObject([{ key: "e" }, { key: "secret" }]);
    expect(sent.join()).not.toContain("hunter");
  });

  test("are recorded after a denial under observeChanges, so that there is a plan", async () => {
    const readings = { order: { value: order }, policy: { value: 1 } };
    const { lineage, run } = await planned(readings, {}, { observeChanges: true });
    readings.order = { value: { ...order, balance: 12 } };
    expect(await run()).toMatchObject({ code: "lease_stale", observed: ["order"] });
    expect((await lineage.reconciliation()).items).toMatchObject([
      { cause: { diff: BALANCE_FELL } },
    ]);
    expect(await outcomesIn(lineage)).toEqual([]);
  });
});

test("a shell narrows the pin before each flag, reads values, and shows diffs", async () => {
  const { lineage, run, json } = await shellOn(service);
  const value = { a: 1, b: 1, c: 1, d: 1, note: "", seen: 1 };
  await lineage.facts.set("order", { value });
  const pins = [
    "--on",
    "order@1",
    "--except",
    "/note,/seen",
    "--on",
    "policy@1",
    "--while",
    "value < 5",
  ];
  await json(["publish", "refund", ...pins]);
  const read = `order=${JSON.stringify({ ...value, note: "a=b", seen: 2 })}`;
  const { decisionId } = await json(["gate", "refund@1", "--effect", "1", "--read-value", read]);
  const explained = (await run(["explain", decisionId])).stdout;
  expect(explained).toMatch(
    /A narrow pin, all but \/note, \/seen, last judged on version sha256:\w+ \(as read/,
  );
  expect(explained).toContain("last judged on version v1 (generation 1)");

  await lineage.facts.set("order", { value: { ...value, a: 2, b: 2, c: 2, d: 2 } });
  for (const args of [["status", "refund"], ["plan"], ["gate", "refund@1", "--effect", "1"]]) {
    const { stdout, stderr } = await run(args);
    expect(stdout + stderr).toContain("order /d 1 → 2");
  }
  expect((await run(["status"])).stdout).toContain('"order" changed: /a 1 → 2');
  expect((await json(["status", "--fact", "order@1"])).observation.value).toEqual(value);
  expect((await run(["publish", "refund", "--except", "/note", "--on", "order@1"])).code).toBe(2);
});
