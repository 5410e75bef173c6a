import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/stillholds.ts";
import { reportOn } from "#proxy/report.ts";
import { barrier } from "#test/support/objects.ts";
import { sharedService } from "#test/support/service.ts";
import { proxied, text, textOf } from "./harness.ts";

const service = sharedService();
let key;
beforeAll(async () => {
  ({ key } = await service.stillholds.keys.create({
    name: "proxy",
    scopes: ["read", "observe", "publish", "gate"],
  }));
});
const shop = (options = {}, client = {}) =>
  proxied(new Stillholds({ url: service.url, key, timeoutMs: 60_000, ...client }), {
    records: { a: { balance: 900 } },
    ...options,
  });
const outcomes = async (proxy) => (await proxy.events()).flatMap(({ data }) => data.outcome ?? []);
const approvalsOf = (proxy) => service.stillholds.lineage(proxy.lineage.name).approvals;
const idIn = (said) => /approvals\/[^/]+\/(\S+)/.exec(said)[1];
const DOWN = { retries: 0, fetch: () => Promise.reject(new TypeError("refused")) };

test("nothing is forwarded while the service cannot be reached", async () => {
  const proxy = shop({}, DOWN);
  expect(await proxy.call("get", { id: "a" })).toEqual(text({ balance: 900 }));
  expect(await proxy.call("put")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("could not be checked") }],
  });
  expect(proxy.callsOf("put")).toEqual([]);
});

test("a call that is cancelled while the gate allows it is not forwarded, and frees its onceKey", async () => {
  const stop = barrier();
  const slowGate = (url, init) =>
    fetch(url, init).then((answer) => (url.endsWith("/gate") ? stop.wait(answer) : answer));
  const proxy = shop(
    { config: { writes: { put: { onceKey: "put:{effect.id}" } } } },
    { fetch: slowGate },
  );
  const call = proxy.call("put", { id: "a" });
  await stop.reached;
  proxy.cancel(call);
  stop.open();
  expect(await proxy.call("put", { id: "a" })).toEqual(text("Saved"));
  expect(proxy.callsOf("put")).toHaveLength(1);
  expect(await outcomes(proxy)).toEqual(["failed_no_effect", "done"]);
});

test("a onceKey holds across proxies, and a tool's error leaves it used", async () => {
  const options = {
    writes: { pay: () => ({ ...text("Timed out"), isError: true }) },
    config: { writes: { pay: { onceKey: "pay", lineage: "order-{effect.id}" } } },
  };
  const id = randomUUID();
  const [first, second] = [shop({ ...options, lineage: `order-${id}` }), shop(options)];
  expect(textOf(await first.call("pay", { id }))).toBe("Timed out");
  expect(await outcomes(first)).toEqual(["unknown"]);
  expect(textOf(await second.call("pay", { id, cents: 2 }))).toContain("effect_already_used");
  expect(textOf(await second.call("pay", {}))).toContain("Its lineage cannot be made");
  expect(second.callsOf("pay")).toEqual([]);
});

test("a call that the server interrupts for input is one use, and is checked again", async () => {
  const pay = (_, { requestState }) =>
    requestState ? text("Paid") : { resultType: "input_required", requestState: "s" };
  const proxy = shop({
    writes: { pay },
    config: { writes: { pay: { onceKey: "pay:{effect.id}" } } },
  });
  const again = (id) => proxy.call("pay", { id }, { requestState: "s" });
  await proxy.call("get", { id: "a" });
  expect(await proxy.call("pay", { id: 1 })).toMatchObject({ resultType: "input_required" });
  expect(await again(1)).toEqual(text("Paid"));
  expect(textOf(await again(1))).toContain("effect_already_used");
  await proxy.call("pay", { id: 2 });
  proxy.records.a.balance = 0;
  expect(textOf(await again(2))).toContain("/balance 900 → 0");
});

test("a call too large for the gate is still checked, and forwarded whole", async () => {
  const proxy = shop();
  const content = "x".repeat(2_000_000);
  expect(await proxy.call("put", { content })).toEqual(text("Saved"));
  expect(proxy.callsOf("put")[0].params.arguments.content).toBe(content);
});

test("no write reaches the server round the gate", async () => {
  const proxy = shop();
  proxy.send({ method: "tools/call", params: { name: "put" } });
  const twice = (line) => line.replace('"cents":40', '"cents":900,"cents":40');
  const { result } = await proxy.request(
    "tools/call",
    { name: "put", arguments: { cents: 40 } },
    twice,
  );
  expect(textOf(result)).toContain("appears twice");
  expect(proxy.callsOf("put")).toEqual([]);
});

test("a tool that turns into a write is gated from then on", async () => {
  const proxy = shop({ reads: { peek: () => text("ok") } });
  await proxy.call("get", { id: "a" });
  proxy.records.a.balance = 0;
  proxy.tools.writes.peek = proxy.tools.reads.peek;
  delete proxy.tools.reads.peek;
  proxy.ends.server.receive({ method: "notifications/tools/list_changed", params: {} });
  expect((await proxy.call("peek")).isError).toBe(true);
});

test("a server that marks no read gets no write, until the configuration names its reads", async () => {
  const proxy = shop({ unmarked: true });
  expect(textOf(await proxy.call("put"))).toContain("stillholds proxy init");
  expect(proxy.logs).toEqual(expect.arrayContaining(["# reads:", "#   get:", "  put:"]));
  expect(proxy.callsOf("put")).toEqual([]);

  const sorted = shop({ unmarked: true, config: { reads: { get: null } } });
  await sorted.call("get", { id: "a" });
  sorted.records.a.balance = 0;
  expect(textOf(await sorted.call("put"))).toContain("900 → 0");
});

describe("approvals", () => {
  const asking = (put = {}, more = {}) =>
    shop({
      config: {
        limits: { approvalMs: 1 },
        writes: { put: { approval: "effect.cents > 10", ...put } },
        ...more,
      },
    });

  test("the same call takes up the same approval, which allows it once", async () => {
    const proxy = asking(
      { restsOn: [{ read: "get", fields: ["/balance"] }] },
      { reads: { get: { share: true } } },
    );
    await proxy.call("get", { id: "a" });
    expect(await proxy.call("put", { cents: 5 })).toEqual(text("Saved"));
    const put = async () => textOf(await proxy.call("put", { cents: 40 }));
    const id = idIn(await put());
    proxy.records.a.note = "harmless";
    await proxy.call("get", { id: "a" });
    expect(idIn(await put())).toBe(id);
    expect(await approvalsOf(proxy).get(id)).toMatchObject({
      effect: { cents: 40 },
      facts: [{ value: { balance: 900 } }],
    });

    await approvalsOf(proxy).approve(id);
    expect(await put()).toBe("Saved");
    expect(idIn(await put())).not.toBe(id);
    expect(proxy.callsOf("put")).toHaveLength(2);
  });

  test("a rejection stands, with its note", async () => {
    const proxy = asking();
    await approvalsOf(proxy).reject(
      idIn(textOf(await proxy.call("put", { cents: 40 }))),
      "Too much",
    );
    expect(textOf(await proxy.call("put", { cents: 40 }))).toMatch(
      /approval_refused[\s\S]*Too much/,
    );
  });

  test.each([
    [900, "Saved", "used"],
    [0, "/balance 900 → 0", "void"],
  ])("after a wait the reads are made once more: a balance of %i", async (balance, said, state) => {
    const proxy = asking({}, { limits: {} });
    await proxy.call("get", { id: "a" });
    const call = proxy.call("put", { cents: 40 });
    await expect.poll(() => proxy.logs.join()).toContain("waits for approval");
    const id = idIn(proxy.logs.join("\n"));
    proxy.records.a.balance = balance;
    await approvalsOf(proxy).approve(id);
    expect(textOf(await call)).toContain(said);
    expect(await approvalsOf(proxy).get(id)).toMatchObject({ state });
  });

  test("a rule of the service asks for one with no word in the configuration", async () => {
    const target = `shop-${randomUUID()}`;
    await service.stillholds.rules.put(target, {
      match: { target, when: "effect.cents > 10" },
      require: { approvals: 1 },
    });
    onTestFinished(() => service.stillholds.rules.remove(target));
    const proxy = shop({ config: { target, limits: { approvalMs: 1 } } });
    await approvalsOf(proxy).approve(idIn(textOf(await proxy.call("put", { cents: 40 }))));
    expect(await proxy.call("put", { cents: 40 })).toEqual(text("Saved"));
  });
});

describe("shadow mode", () => {
  test("forwards every write untouched, and reports the parts behind each denial", async () => {
    const seen = [];
    const proxy = shop({
      shadow: (record) => seen.push(record),
      config: { writes: { put: { approval: "has(effect.big)" } } },
    });
    await proxy.call("get", { id: "a" });
    const put = async (args) => expect(await proxy.call("put", args)).toEqual(text("Saved"));
    await put({ id: "a", set: { note: "own" } });
    await put({ big: true });
    proxy.records.a.balance = 12345;
    await put({});
    await put({});
    expect(reportOn(seen)).toMatchObject({
      writes: 4,
      wouldDeny: 3,
      causes: [
        { tool: "put", read: "get", part: "/balance", writes: 2 },
        { reason: "approval_required", writes: 1 },
      ],
    });
    expect(JSON.stringify([seen, proxy.logs])).not.toMatch(/\b12345\b/);
    expect((await proxy.events()).findLast(({ type }) => type === "gate.denied").data.shadow).toBe(
      true,
    );
  });

  test("forwards while the service is down, and says that it could not check", async () => {
    const seen = [];
    const proxy = shop({ shadow: (record) => seen.push(record) }, DOWN);
    expect(await proxy.call("put")).toEqual(text("Saved"));
    expect(seen).toMatchObject([{ causes: [{ reason: "not_checked" }] }]);
  });
});
