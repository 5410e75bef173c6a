import { once } from "node:events";
import { createServer } from "node:http";
import { text as bodyOf } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Stillholds } from "#client/stillholds.ts";
import { fits } from "#proxy/config/tools.ts";
import { packetOf, packetWith } from "#proxy/links/packet.ts";
import { urlLink } from "#proxy/links/url.ts";
import { withOwnChanges } from "#proxy/reads/own-changes.ts";
import { barrier } from "#test/support/objects.ts";
import { sharedService } from "#test/support/service.ts";
import { proxied, text, textOf } from "./harness.ts";

const service = sharedService();
const shop = (options, stillholds = service.stillholds) =>
  proxied(stillholds, { records: { a: { balance: 900 } }, ...options });

/** A shop whose service keeps back its first answer on a path that ends so. */
function shopHeldAt(ending, options) {
  const stop = barrier();
  const slow = (url, init) =>
    fetch(url, init).then((answer) => (url.endsWith(ending) ? stop.wait(answer) : answer));
  const { STILLHOLDS_URL: url, STILLHOLDS_KEY: key } = service.env;
  return [shop(options, new Stillholds({ url, key, timeoutMs: 60_000, fetch: slow })), stop];
}

function memoryJournal() {
  let reads = [];
  const journal = {
    load: () => reads,
    append: (read) => reads.push(read),
    rewrite(all) {
      reads = all;
    },
  };
  return journal;
}

test.each([
  ["*", "resources/read", true],
  ["*delete*", "repo/delete/file", true],
  ["get_*_by_*", "get_user_by_id", true],
  ["get_*", "forget_it", false],
  ["ab*ba", "aba", false],
  ["get", "get_user", false],
])("the pattern %s fits %s: %s", (pattern, name, expected) => {
  expect(fits(pattern, name)).toBe(expected);
});

test.each([
  '{"jsonrpc":"2.0","method":"notifications/initialized","params":null}',
  '{"jsonrpc":"2.0","id":1,"result":{},"error":null}',
  '{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}',
])("%s passes as it came", (line) => {
  expect(packetOf(line).text).toBe(line);
});

test.each([(stock) => ({ toolResult: { stock } }), (stock) => ({ content: `Stock: ${stock}` })])(
  "a change counts in a result of no usual form (%#)",
  async (resultOf) => {
    let stock = 3;
    const proxy = shop({ reads: { count: () => resultOf(stock) } });
    await proxy.call("count");
    stock = 0;
    expect((await proxy.call("put")).isError).toBe(true);
  },
);

test("a write that gives only structured content is no conflict with the next", async () => {
  const pay = () => ({ structuredContent: { left: --proxy.records.a.balance } });
  const proxy = shop({ writes: { pay } });
  await proxy.call("get", { id: "a" });
  expect(textOf(await proxy.call("pay"))).toContain("900 → 899");
  expect(await proxy.call("put")).toEqual(text("Saved"));
});

test("a read whose tool has turned into a write is never made again, and denies once", async () => {
  const proxy = shop({ reads: { peek: () => text("ok") } });
  await proxy.call("peek");
  proxy.tools.writes.peek = proxy.tools.reads.peek;
  delete proxy.tools.reads.peek;
  proxy.ends.server.receive(packetWith({ method: "notifications/tools/list_changed" }));
  expect(textOf(await proxy.call("put"))).toMatch(/tool has gone[\s\S]*- peek/);
  expect(await proxy.call("put")).toEqual(text("Saved"));
  expect(proxy.callsOf("peek")).toHaveLength(1);
});

test("a read from before a restart is let go once the configuration ignores it", async () => {
  const kept = memoryJournal();
  await shop({ journal: () => kept }).call("get", { id: "a" });
  const proxy = shop({ journal: () => kept, config: { reads: { get: { ignore: true } } } });
  proxy.records.a.balance = 0;
  expect(await proxy.call("put")).toEqual(text("Saved"));
});

test("a read that the journal could not keep does not count as seen", async () => {
  const kept = memoryJournal();
  const proxy = shop({ journal: () => kept });
  await proxy.call("get", { id: "a" });
  proxy.records.a.balance = 0;
  kept.append = () => {
    throw new Error("The disk is full.");
  };
  expect((await proxy.call("get", { id: "a" })).message).toContain("The disk is full.");
  expect(textOf(await proxy.call("put"))).toContain("900 → 0");
});

test("a change while the service is slow stops the write, and frees its onceKey", async () => {
  const config = { limits: { gateMs: 1 }, writes: { put: { onceKey: "put" } } };
  const [proxy, stop] = shopHeldAt("/gate", { config });
  await proxy.call("get", { id: "a" });
  const call = proxy.call("put");
  await stop.reached;
  proxy.records.a.balance = 0;
  stop.open();
  expect(textOf(await call)).toContain("900 → 0");
  expect(proxy.callsOf("put")).toEqual([]);
  await proxy.call("get", { id: "a" });
  expect(await proxy.call("put")).toEqual(text("Saved"));
});

test("a write that is cancelled while its outcome is reported teaches the memory nothing", async () => {
  const [proxy, stop] = shopHeldAt("/outcome");
  await proxy.call("get", { id: "a" });
  const call = proxy.call("put", { id: "a", set: { balance: 1 } });
  await stop.reached;
  proxy.cancel(call);
  stop.open();
  expect(textOf(await proxy.call("put"))).toContain("900 → 1");
});

test("an error just before a write hides no earlier change", () => {
  const failed = { isError: true, error: "Busy" };
  expect(withOwnChanges({ a: 1 }, failed, { a: 1, theirs: 1 })).toEqual({ a: 1 });
});

test("a call to a URL that is cancelled during the handshake is never sent", async () => {
  const stop = barrier();
  const methods = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { method } = JSON.parse(await bodyOf(request));
    methods.push(method);
    if (method === "notifications/initialized") await stop.wait();
    response.writeHead(202).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = new URL(`http://127.0.0.1:${server.address().port}`);
  const link = urlLink(url, {})({ receive() {}, noise() {}, lost() {}, closed() {} });
  onTestFinished(() => link.close().then(() => void server.close()));

  link.send(packetWith({ method: "notifications/initialized" }));
  link.send(packetWith({ id: 1, method: "tools/call", params: { name: "put" } }));
  await stop.reached;
  link.send(packetWith({ method: "notifications/cancelled", params: { requestId: 1 } }));
  stop.open();
  await expect.poll(() => methods).toContain("notifications/cancelled");
  expect(methods).not.toContain("tools/call");
});
