import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { NOTIFY_LIMITS } from "#objects/notify/topics.ts";
import { barrier, objectWorld } from "#test/support/objects.ts";
import { startOrigin } from "#test/support/origin.ts";
import { sharedService } from "#test/support/service.ts";

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

let receiver;
/** Has a path answer only once the barrier is opened. */
function hold(path, page = { status: 200 }) {
  const stop = barrier();
  receiver.pages[path] = () => stop.wait(page);
  return stop;
}
const idsAt = (path) => receiver.requestsTo(path).map(({ headers }) => headers["webhook-id"]);

beforeEach(async () => {
  receiver = await startOrigin({ "*": { status: 200 } });
  return receiver.close;
});

describe("under serve", () => {
  const service = sharedService({ args: ["--allow-private-urls"] });

  test.each(["its own", "the service's"])(
    "while a receiver of %s does not answer, the others hear everything and explain finds a new decision",
    async (whose) => {
      const lineage = service.freshLineage();
      const draft = { id: "plan", kind: "plan", payload: {}, dependencies: [] };
      const artifact = await lineage.artifacts.publish(draft);
      const { endpoints } = whose === "its own" ? lineage : service.stillholds;
      for (const name of ["held", "quick"]) {
        await endpoints.put(name, { url: `${receiver.url}/${name}`, on: ["denied"] });
        onTestFinished(() => endpoints.remove(name));
      }
      const stop = hold("/held");
      const gate = () =>
        lineage.gate({ artifact, effect: {}, target: "shop", operation: "pay", onceKey: "once" });
      await gate();
      await gate();
      await stop.reached;

      for (let count = 1; count < 30; count++) await gate();
      const { decisionId } = await gate();
      expect((await service.stillholds.operations.explain(decisionId)).decision.allowed).toBe(
        false,
      );
      await until(() => expect(idsAt("/quick")).toHaveLength(31));

      stop.open();
      await until(() => expect(new Set(idsAt("/held")).size).toBe(31));
    },
  );
});

describe("on a clock that the test moves", () => {
  let world;
  let policy;
  let generation;
  const change = () =>
    policy("observe", {
      key: "limit",
      version: `v${++generation}`,
      value: 1,
      expectedGeneration: generation - 1,
    });
  const put = (name, path = name) =>
    policy("putEndpoint", { name, url: `${receiver.url}/${path}` });
  const passUntil = (check) => until(() => world.pass(10).then(check));
  const landed = () => Promise.all(world.background.splice(0));

  beforeEach(async () => {
    world = Object.assign(objectWorld(), { overlaps: true });
    policy = world.source("policy");
    generation = 0;
    await policy("put", { kind: "push" });
    await change();
  });

  test("history is shipped while a send is out, and the send is not made twice", async () => {
    await put("held");
    const stop = hold("/held");
    await change();
    await world.pass(1000);
    await stop.reached;
    await change();
    await world.pass(60_000);
    expect((await policy("status", {})).source.outbox.pending).toBe(0);
    expect(idsAt("/held")).toHaveLength(1);
    stop.open();
    await landed();
    expect(new Set(idsAt("/held")).size).toBe(2);
  });

  test("a send that a restart cut off is made again, with no call to wake the object", async () => {
    await put("held");
    const stop = hold("/held");
    await change();
    await world.pass(1000);
    await stop.reached;
    world.abort("source/policy");
    stop.open();
    await world.pass(NOTIFY_LIMITS.timeoutMs);
    await landed();
    expect(idsAt("/held")).toEqual([idsAt("/held")[0], idsAt("/held")[0]]);
  });

  test("slow receivers cannot take every connection, and a connection is left for D1", async () => {
    const slow = ["a", "b", "c", "d", "e", "f", "g"];
    for (const name of slow) await put(name, "slow");
    const first = hold("/slow");
    await change();
    await world.pass(1000);
    await until(() => expect(idsAt("/slow")).toHaveLength(NOTIFY_LIMITS.connections));
    await world.pass(5000);
    const rest = hold("/slow");
    first.open();
    await until(() => expect(idsAt("/slow")).toHaveLength(slow.length));
    await world.pass(5000);
    rest.open();
    await landed();

    const again = hold("/slow");
    await put("z", "quick");
    for (let count = 0; count < 20; count++) await change();
    await world.pass(500);
    await passUntil(() => expect(idsAt("/quick")).toHaveLength(20));
    expect(idsAt("/slow")).toHaveLength(slow.length + NOTIFY_LIMITS.slowConnections);
    again.open();
    await landed();
  });

  test("a 410 from an endpoint's old address does not stop its new one", async () => {
    await put("chat", "old");
    const stop = hold("/old", { status: 410 });
    await change();
    await world.pass(1000);
    await stop.reached;
    await put("chat", "new");
    stop.open();
    await landed();
    expect(idsAt("/new")).toEqual(idsAt("/old"));
  });

  test("a receiver that never answers has failed when its time is up", async () => {
    const limit = vi.spyOn(NOTIFY_LIMITS, "timeoutMs", "get").mockReturnValue(300);
    onTestFinished(() => limit.mockRestore());
    world.overlaps = false;
    await put("held");
    hold("/held");
    await change();
    await world.pass(900);
    expect((await policy("listEndpoints", {})).endpoints).toMatchObject([
      { pending: 1, failure: { reason: "there was no complete answer in time" } },
    ]);
  });
});
