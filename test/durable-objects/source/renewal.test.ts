import { describe, expect, onTestFinished, test, vi } from "vitest";
import { objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";

const MAX_AGE_MS = 60_000;
const GLOBS = Array.from({ length: 200 }, (_, index) => `paths:part-${index}/**`);
const KINDS = {
  github: [{ kind: "github", ref: "main", repository: "acme/shop", token: "t" }, GLOBS],
  url: [{ kind: "url", url: "http://127.0.0.1:1/", predicate: "url_etag" }, ["content"]],
};

describe.each(Object.keys(KINDS))("a %s source whose polls find nothing", (kind) => {
  const [settings, keys] = KINDS[kind];

  async function polled() {
    const outside = { status: 200, signals: [] };
    const world = objectWorld({
      async fetch(_, { signal }) {
        outside.signals.push(signal);
        return Response.json({ object: { sha: "a".repeat(40) } }, { status: outside.status });
      },
    });
    const source = world.source("watched");
    const put = (maxAgeMs) => source("put", { ...settings, everyMs: 10_000, maxAgeMs });
    await put(MAX_AGE_MS);
    await source("read", { keys });
    const plan = await planOn(world, "watched", keys[0]);
    async function pollAfter(ms) {
      await world.pass(ms);
      await source("wake", { delayMs: 0 });
      await world.pass(0);
    }
    const read = async (key = keys.at(-1)) =>
      (await source("read", { keys: [key] })).observations[0];
    const suspects = async () => (await source("status", {})).source.suspect?.facts ?? 0;
    const lapses = () =>
      world.history["source/watched"].filter(({ type }) => type === "fact.suspect").length;
    return { world, source, outside, put, plan, pollAfter, read, suspects, lapses };
  }

  test("writes two rows for each, however many facts it has", async () => {
    const { world, pollAfter } = await polled();
    const changes = () => world.db("source/watched").all("select total_changes() as n")[0].n;
    await world.pass(5000);
    const before = changes();
    for (let count = 0; count < 3; count++) await pollAfter(10_000);
    expect(changes() - before).toBe(3 * 2);
  });

  test("leaves no timer, and no request open", async () => {
    const { pollAfter, outside } = await polled();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    for (const status of [200, 500]) {
      outside.status = status;
      await pollAfter(10_000);
      expect(vi.getTimerCount()).toBe(0);
    }
    expect(outside.signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
  });

  test("keeps its facts for exactly the maximum age after the last, through a restart", async () => {
    const { world, plan, pollAfter, read, suspects, lapses } = await polled();
    for (let count = 0; count < 3; count++) await pollAfter(40_000);
    const polledAt = world.now;
    world.abort("source/watched");
    await world.pass(MAX_AGE_MS - 1);
    expect(await read()).toMatchObject({
      status: "current",
      generation: 1,
      observedAt: new Date(polledAt).toISOString(),
      validUntil: new Date(polledAt + MAX_AGE_MS).toISOString(),
    });
    expect([await plan.gate(), await suspects(), lapses()]).toEqual(["allowed", 0, 0]);

    world.now += 1;
    const facts = await suspects();
    expect(facts).toBeGreaterThanOrEqual(keys.length);
    expect(await plan.gate()).toBe("dependency_unverified");
    await world.pass(2000);
    expect(lapses()).toBe(facts);
    await pollAfter(0);
    expect([await plan.gate(), await suspects()]).toEqual(["allowed", 0]);
  });

  test("takes a shorter maximum age at once, after polls under a longer one", async () => {
    const { world, outside, put, plan, pollAfter } = await polled();
    await put(10 * MAX_AGE_MS);
    await pollAfter(10_000);
    await world.pass(2 * MAX_AGE_MS);
    expect(await plan.gate()).toBe("allowed");
    outside.status = 500;
    await put(MAX_AGE_MS);
    expect(await plan.gate()).toBe("dependency_unverified");
  });

  test("doubts its facts when the clock goes back", async () => {
    const { world, pollAfter, read } = await polled();
    await pollAfter(40_000);
    world.now -= 20_000;
    expect(await read()).toMatchObject({ status: "suspect" });
  });

  test.runIf(kind === "github")("keeps the renewal of other globs when one is added", async () => {
    const { world, pollAfter, read, suspects, lapses } = await polled();
    await pollAfter(40_000);
    const { validUntil } = await read();
    expect(await read("paths:new/**")).toMatchObject({ validUntil });
    await world.pass(MAX_AGE_MS - 1);
    expect(await read()).toMatchObject({ status: "current", validUntil });
    expect([await suspects(), lapses()]).toEqual([0, 0]);
  });
});
