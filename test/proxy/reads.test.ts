import { describe, expect, test } from "vitest";
import { withOwnChanges } from "#proxy/reads/own-changes.ts";
import { valueOfAnswer } from "#proxy/reads/result.ts";
import { barrier } from "#test/support/objects.ts";
import { sharedService } from "#test/support/service.ts";
import { NEVER, proxied, text, textOf } from "./harness.ts";

const service = sharedService();
const shop = (options) =>
  proxied(service.stillholds, {
    records: { a: { balance: 900, note: "" }, b: { balance: 5 } },
    ...options,
  });

describe("with no configuration", () => {
  test("a changed read stops the write with a diff, until it is read again", async () => {
    const proxy = shop();
    await proxy.call("get", { id: "a" });
    proxy.records.a.balance = 12;
    const denied = await proxy.call("put", { id: "b" });
    expect(denied.isError).toBe(true);
    expect(textOf(denied)).toMatch(/lease_stale[\s\S]*get \{"id":"a"\}: \/balance 900 → 12/);
    expect((await proxy.call("put", { id: "b" })).isError).toBe(true);
    expect(proxy.callsOf("put")).toEqual([]);

    await proxy.call("get", { id: "a" });
    expect(await proxy.call("put", { id: "b" })).toEqual(text("Saved"));
    const events = await proxy.events();
    expect(events.at(-1)).toMatchObject({ type: "outcome.reported", data: { outcome: "done" } });
    expect(JSON.stringify(events)).not.toContain("balance");
    for await (const { key } of proxy.lineage.facts.list())
      expect(await proxy.lineage.facts.get(key)).not.toHaveProperty("value");
  });

  test("a read that is answered after the write arrived does not count for it", async () => {
    const proxy = shop();
    await proxy.call("get", { id: "a" });
    proxy.records.a.balance = 12;
    const results = await Promise.all([
      proxy.call("put"),
      proxy.call("get", { id: "a" }),
      proxy.call("put"),
    ]);
    expect(results.map(({ isError }) => isError)).toEqual([true, undefined, true]);
  });

  test("writes run one at a time, and the agent's own are no conflict", async () => {
    const proxy = shop();
    await proxy.call("get", { id: "a" });
    const put = (balance) => proxy.call("put", { id: "a", set: { balance } });
    const [first, second] = await Promise.all([put(1), put(2)]);
    expect(textOf(first)).toMatch(/^Saved\n[\s\S]*\/balance 900 → 1$/);
    expect(textOf(second)).toMatch(/\/balance 1 → 2$/);
    expect(await proxy.call("put")).toEqual(text("Saved"));
  });

  test("an error is a result like any other", async () => {
    const proxy = shop();
    await proxy.call("get", { id: "c" });
    expect(await proxy.call("put")).toEqual(text("Saved"));
    proxy.records.c = { balance: 1 };
    expect(textOf(await proxy.call("put"))).toContain("No such record");
  });

  test("a resource is a read", async () => {
    let page = "one\ntwo\nthree";
    const proxy = shop({
      methods: { "resources/read": ({ uri }) => ({ contents: [{ uri, text: page }] }) },
    });
    await proxy.request("resources/read", { uri: "shop://terms" });
    page = "one\n2\nthree";
    expect(textOf(await proxy.call("put"))).toContain(
      'resources/read "shop://terms": line 2: "two" → "2"',
    );
  });

  test("a read that the server runs as a task counts from its result", async () => {
    let stock = 3;
    const proxy = shop({
      reads: { count: (_, { task }) => (task ? { task: { taskId: "t1" } } : text({ stock })) },
      methods: { "tasks/result": () => text({ stock }) },
    });
    await proxy.call("count", {}, { task: {} });
    await proxy.request("tasks/result", { taskId: "t1" });
    stock = 0;
    expect(textOf(await proxy.call("put"))).toContain("/stock 3 → 0");
  });

  test("a read that gets no answer denies as unverified, and not as changed", async () => {
    const proxy = shop({ config: { limits: { readMs: 50 } } });
    await proxy.call("get", { id: "a" });
    const { get } = proxy.tools.reads;
    proxy.tools.reads.get = () => NEVER;
    const denied = textOf(await proxy.call("put"));
    expect(denied).toMatch(/dependency_unverified[\s\S]*could not be checked/);
    expect(denied).not.toContain("changed");
    proxy.tools.reads.get = get;
    expect(await proxy.call("put")).toEqual(text("Saved"));
  });

  test("long numbers pass unchanged, and a change in their last digit counts", async () => {
    let owner = "9007199254740993";
    const raw = (id) =>
      `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{"structuredContent":{"owner":${owner}}}}`;
    const proxy = shop({ reads: { whose: () => ({ raw }) } });
    const long = (line) => line.replace('"LONG"', "18446744073709551615");
    const call = (name) => proxy.request("tools/call", { name, arguments: { id: "LONG" } }, long);
    expect((await call("whose")).text).toContain(`"owner":${owner}`);
    expect((await call("put")).result).toEqual(text("Saved"));
    for (const packet of proxy.received.slice(1))
      expect(packet.text).toContain('"id":18446744073709551615');
    owner = "9007199254740992";
    expect((await call("put")).result.isError).toBe(true);
  });

  test("a part that differs every time is named with the line that excuses it", async () => {
    let tick = 0;
    const reads = {
      stock: () => text({ rows: [{ at: ++tick }] }),
      page: () => text(`Stock: 3\nMade at: ${++tick}`),
    };
    const proxy = shop({ reads });
    await Promise.all([proxy.call("stock"), proxy.call("page")]);
    const denied = textOf(await proxy.call("put"));
    expect(denied).toContain('"stock": { except: ["/rows/*/at"] }');
    expect(denied).toContain('"page": { exceptLines: ["Made at:"] }');

    const excused = shop({
      reads,
      config: { reads: { stock: { except: ["/rows/*/at"] }, page: { exceptLines: ["Made at:"] } } },
    });
    await Promise.all([excused.call("stock"), excused.call("page")]);
    expect(await excused.call("put")).toEqual(text("Saved"));
  });

  test("a slow clock is named once reading again has not helped", async () => {
    const proxy = shop();
    const advised = [];
    for (let second = 1; second <= 3; second++) {
      await proxy.call("get", { id: "a" });
      proxy.records.a.at = second;
      advised.push(textOf(await proxy.call("put")).includes('except: ["/at"]'));
    }
    expect(advised).toEqual([false, false, true]);
  });

  test("a read dropped for room stops the writes sent before the model is told", async () => {
    const proxy = shop({ config: { limits: { reads: 1 } } });
    await proxy.call("get", { id: "a" });
    await proxy.call("get", { id: "b" });
    for (const denied of await Promise.all([proxy.call("put"), proxy.call("put")]))
      expect(textOf(denied)).toMatch(/too old to be checked[\s\S]*get \{"id":"a"\}/);
    expect(await proxy.call("put")).toEqual(text("Saved"));
  });

  test("only so many reads are made again at once", async () => {
    let [running, most] = [0, 0];
    const slow = async () => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 2));
      running--;
      return text("same");
    };
    const proxy = shop({ reads: { slow }, config: { limits: { readsAtOnce: 3 } } });
    for (let page = 0; page < 9; page++) await proxy.call("slow", { page });
    expect(await proxy.call("put")).toEqual(text("Saved"));
    expect(most).toBe(3);
  });

  test("a write that was cancelled after it left teaches the memory nothing", async () => {
    const stop = barrier();
    const proxy = shop({ writes: { slow: () => stop.wait(text("Saved")) } });
    await proxy.call("get", { id: "a" });
    const call = proxy.call("slow");
    await stop.reached;
    proxy.records.a.balance = 0;
    proxy.cancel(call);
    stop.open();
    expect(textOf(await proxy.call("put"))).toContain("/balance 900 → 0");
    expect((await proxy.events()).filter(({ data }) => data.outcome === "unknown")).toHaveLength(1);
  });
});

describe("restsOn", () => {
  const restingOn = (use, more) =>
    shop({ config: { writes: { put: { restsOn: [{ read: "get", ...use }] } } }, ...more });

  test.each([
    [{ match: "args.id == effect.id" }, { b: { balance: 0 } }, { a: { balance: 899, note: "" } }],
    [
      { match: "args.id == effect.id", except: ["/note"] },
      { a: { balance: 900, note: "x" } },
      { a: { balance: 900, extra: 1 } },
    ],
    [{ fields: ["/balance"] }, { a: { balance: 900 } }, { b: { balance: 4 } }],
    [{ while: "value.balance >= effect.cents" }, { a: { balance: 40 } }, { a: { balance: 39 } }],
    [
      { while: "value.balance >= effect.cents" },
      { a: { balance: 40 } },
      { a: { balance: "none" } },
    ],
  ])("%j lets %j pass, and stops %j", async (use, harmless, harmful) => {
    const proxy = restingOn(use);
    await Promise.all([proxy.call("get", { id: "a" }), proxy.call("get", { id: "b" })]);
    Object.assign(proxy.records, harmless);
    expect(await proxy.call("put", { id: "a", cents: 40 })).toEqual(text("Saved"));
    Object.assign(proxy.records, harmful);
    expect((await proxy.call("put", { id: "a", cents: 40 })).isError).toBe(true);
  });

  test.each([
    [{ match: "args.id == effect.typo" }],
    [{ fields: ["/typo"] }],
    [{ while: "value.typo > 0" }],
    [{ items: { at: "/typo/*", id: ["/id"] } }],
    [{ items: { at: "/*", id: ["/typo"] } }],
  ])("the mistake %j only denies more", async (use) => {
    const proxy = restingOn(use);
    await proxy.call("get", { id: "a" });
    proxy.records.a.note = "x";
    expect((await proxy.call("put", { id: "a" })).isError).toBe(true);
  });

  test("items are found by their id wherever they stand", async () => {
    const [tea, jam] = [
      { sku: "tea", price: 4 },
      { sku: "jam", price: 3 },
    ];
    const proxy = restingOn(
      { items: { at: "/*", id: ["/sku"], where: "item.sku == effect.sku" } },
      { records: { shelf: [tea, jam] } },
    );
    await proxy.call("get", { id: "shelf" });
    const buyFrom = async (shelf) => {
      proxy.records.shelf = shelf;
      return textOf(await proxy.call("put", { sku: "jam" }));
    };
    expect(await buyFrom([jam, { ...tea, price: 9 }])).toBe("Saved");
    expect(await buyFrom([{ ...jam, price: 5 }])).toContain("/1/price 3 → 5");
    expect(await buyFrom([tea])).toContain('/1 {"sku":"jam"} → (absent)');
  });

  test("a required read must have been made, and a write on nothing says so", async () => {
    const proxy = restingOn(
      { match: "args.id == effect.id", required: true },
      { writes: { ping: () => text("pong") } },
    );
    expect(await proxy.call("ping")).toEqual(text("pong"));
    await proxy.call("get", { id: "b" });
    expect(textOf(await proxy.call("put", { id: "a" }))).toContain(
      "Make these reads first:\n- get, where",
    );
    await proxy.call("get", { id: "a" });
    expect(await proxy.call("put", { id: "a" })).toEqual(text("Saved"));
    const allowed = (await proxy.events()).filter(({ type }) => type === "gate.allowed");
    expect(allowed.map(({ data }) => data.reference)).toEqual(["rested-on-nothing", undefined]);
  });

  test("what had changed before a write stays changed after it", async () => {
    const proxy = shop({
      writes: { pay: () => text("Paid") },
      config: { writes: { put: { restsOn: [] } } },
    });
    await proxy.call("get", { id: "a" });
    proxy.records.a.balance = 12;
    expect(textOf(await proxy.call("put", { id: "a", set: { note: "mine" } }))).not.toContain(
      "balance",
    );
    const denied = textOf(await proxy.call("pay"));
    expect(denied).toContain("/balance 900 → 12");
    expect(denied).not.toContain("/note");
  });

  test("ignored and untouched reads are not made again", async () => {
    const config = {
      reads: { "sea*": { ignore: true } },
      writes: { put: { restsOn: [], touches: [] } },
    };
    const proxy = shop({
      reads: { search: () => text([]) },
      writes: { pay: () => text("Paid") },
      config,
    });
    for (const name of ["search", "get", "put", "pay"]) await proxy.call(name, { id: "a" });
    expect(proxy.received.slice(1).map(({ params }) => params.name)).toEqual([
      "search",
      "get",
      "put",
      "get",
      "pay",
      "get",
    ]);
  });
});

test.each([
  [
    [1, 2],
    [1, 2],
    [1, 2, 3],
    [1, 2, 3],
  ],
  [
    [1, 2],
    [9, 2],
    [9, 3],
    [1, 3],
  ],
  [[1, 2], [2], [3], [1, 2]],
  [{ a: 1, b: 1 }, { a: 2, b: 1 }, { a: 3 }, { a: 1 }],
  [{ a: 1 }, { a: 1, theirs: 1 }, { a: 1, theirs: 1, own: 1 }, { a: 1, own: 1 }],
])("seen %j, with a write from %j to %j, is %j", (seen, before, after, expected) => {
  expect(withOwnChanges(seen, before, after)).toEqual(expected);
});

test.each([
  [{ ...text({ a: 1 }), structuredContent: { a: 1 }, _meta: { took: 3 } }, { a: 1 }],
  [{ ...text([1]), structuredContent: { result: "[1]" } }, [1]],
  [
    { ...text("Found"), structuredContent: { a: 1, b: 2 } },
    { content: "Found", structuredContent: { a: 1, b: 2 } },
  ],
  [text("{ not JSON"), "{ not JSON"],
  [
    {
      content: [
        { type: "image", data: "AA==" },
        { type: "resource", resource: { text: "[2]" } },
      ],
    },
    [{ type: "image", data: "AA==" }, [2]],
  ],
])("the result %j is compared as %j", (result, expected) => {
  expect(valueOfAnswer({ result }, {})).toEqual(expected);
});
