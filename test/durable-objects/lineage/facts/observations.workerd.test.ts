import { runDurableObjectAlarm } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { digest } from "#core/digest.ts";
import { advanceClock, newLineage, ok, verdict, withPlan } from "#test/support/workerd/api.ts";

const iso = (offsetMs) => new Date(Date.now() + offsetMs).toISOString();

describe("generations", () => {
  test("the same version and content again is no change, by value or by digest", async () => {
    const { lineage, plan } = await withPlan();
    for (const content of [
      { value: "v1" },
      { digest: digest("value", "v1") },
      { value: "v1", expectedGeneration: 9 },
    ]) {
      expect(
        await ok(lineage.post("/observations", { key: "policy", version: "v1", ...content })),
      ).toMatchObject({
        observation: { key: "policy", version: "v1", generation: 1, status: "current" },
        changed: false,
        staleCount: 0,
        faulted: false,
      });
    }
    expect(await lineage.statusOf(plan)).toBe("fresh");
    expect((await lineage.history()).map((event) => event.type)).toEqual([
      "fact.created",
      "artifact.published",
    ]);
  });

  test("any other write needs the current generation", async () => {
    const { lineage, plan } = await withPlan();
    for (const write of [
      { version: "v2", value: 2 },
      { version: "v1", value: 2 },
      { status: "revoked" },
      { status: "suspect" },
    ]) {
      for (const expectedGeneration of [undefined, 0, 2]) {
        const { status, body } = await lineage.post("/observations", {
          key: "policy",
          ...write,
          expectedGeneration,
        });
        expect([status, body.code, body.currentGeneration]).toEqual([
          409,
          "generation_conflict",
          1,
        ]);
      }
    }
    expect(
      await verdict(
        lineage.post("/observations", {
          key: "new",
          version: "1",
          value: 1,
          expectedGeneration: 1,
        }),
      ),
    ).toBe("generation_conflict");
    expect(await lineage.statusOf(plan)).toBe("fresh");
  });

  test("v1, v2, v1 revives nothing", async () => {
    const { lineage, plan } = await withPlan();
    expect(await lineage.observe("policy", "v2")).toMatchObject({ changed: true, staleCount: 1 });
    expect(await lineage.observe("policy", "v1")).toMatchObject({
      observation: { generation: 3 },
      staleCount: 0,
    });
    expect(await lineage.statusOf(plan)).toBe("stale");
    expect((await lineage.gateOnce(plan)).body.detail).toContain("changed and came back to v1");
  });

  test("an eventId is a no-op even after later changes, and a conflict with other content", async () => {
    const lineage = newLineage();
    await lineage.observe("policy", "v1", { eventId: "e1" });
    await lineage.observe("policy", "v2");
    const plan = await lineage.publish("plan", ["policy"]);
    expect(await lineage.observe("policy", "v1", { eventId: "e1" })).toMatchObject({
      observation: { version: "v2" },
      changed: false,
    });
    for (const other of [
      { key: "policy", value: "other" },
      { key: "another", value: "v1" },
    ]) {
      expect(
        await verdict(
          lineage.post("/observations", {
            ...other,
            version: "v1",
            eventId: "e1",
            expectedGeneration: 2,
          }),
        ),
      ).toBe("event_conflict");
    }
    expect(await lineage.statusOf(plan)).toBe("fresh");
  });

  test("an eventId whose write was refused is not taken as seen", async () => {
    const { lineage } = await withPlan();
    const write = { key: "policy", version: "v2", value: 2, eventId: "e2" };
    expect(await verdict(lineage.post("/observations", write))).toBe("generation_conflict");
    expect(
      (await ok(lineage.post("/observations", { ...write, expectedGeneration: 1 }))).changed,
    ).toBe(true);
  });
});

describe.each([
  ["disputed", { version: "v1", value: "other" }, { version: "v1", value: "other" }],
  ["revoked", { status: "revoked", cause: "withdrawn by legal" }, { version: "v1", value: "v1" }],
])("a %s fact", (status, write, sameAgain) => {
  test("raises the generation, bears nothing fresh, and is cleared only by a new version", async () => {
    const { lineage, plan } = await withPlan();
    expect(await lineage.observe("policy", undefined, write)).toMatchObject({
      observation: { status, generation: 2 },
      changed: true,
      staleCount: 1,
    });
    expect((await lineage.read(plan)).changed).toMatchObject([{ key: "policy", reason: status }]);
    const builtOnIt = await lineage.publish("later", ["policy"]);
    expect(builtOnIt.status).toBe("stale");
    for (const again of [write, sameAgain]) {
      expect(await lineage.observe("policy", undefined, again)).toMatchObject({
        observation: { status, generation: 2 },
        changed: false,
      });
    }
    expect((await lineage.observe("policy", "v2")).observation).toMatchObject({
      status: "current",
      generation: 3,
    });
    expect(await lineage.statusOf(builtOnIt)).toBe("stale");
    expect((await lineage.publish("newest", ["policy"])).status).toBe("fresh");
  });
});

describe("suspicion", () => {
  async function lapsing() {
    const lineage = newLineage();
    await lineage.observe("price", "v1", { validForMs: 600_000 });
    const plan = await lineage.publish("plan", [await lineage.publish("quote", ["price"])]);
    return { lineage, plan, lease: await lineage.lease(plan, { ttlMs: 3_600_000 }) };
  }

  test("a lapse denies without killing the lease, and a new read clears it and renews it", async () => {
    const { lineage, plan, lease } = await lapsing();
    advanceClock(600_001);
    expect(await lineage.read(plan)).toMatchObject({
      status: "suspect",
      suspect: [{ key: "price" }],
    });
    expect((await lineage.gate(lease)).body).toMatchObject({
      code: "dependency_unverified",
      suspect: [{ key: "price", cause: expect.stringContaining("validity") }],
    });
    expect(await lineage.observe("price", "v1")).toMatchObject({
      observation: { status: "current", generation: 1 },
      changed: false,
      staleCount: 0,
    });
    expect(await lineage.statusOf(plan)).toBe("fresh");
    expect(await verdict(lineage.gate(lease))).toBe("allowed");
    advanceClock(600_001);
    expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
  });

  test("a delayed duplicate clears nothing", async () => {
    const { lineage, plan } = await lapsing();
    const readEarly = iso(300_000);
    advanceClock(700_000);
    expect(
      (await lineage.observe("price", "v1", { observedAt: readEarly })).observation.status,
    ).toBe("suspect");
    await lineage.observe("price", "v1", { observedAt: iso(-1000) });
    expect(await lineage.statusOf(plan)).toBe("fresh");

    const beforeTheFailure = iso(-1);
    await lineage.observe("price", undefined, {
      status: "suspect",
      cause: "the shop answered 503",
    });
    await lineage.observe("price", "v1", { observedAt: beforeTheFailure });
    expect((await lineage.gateOnce(plan)).body.suspect).toMatchObject([
      { key: "price", cause: "the shop answered 503" },
    ]);
  });

  test("a shortened validity is seen by a revision that has been gated before", async () => {
    const { lineage, plan } = await lapsing();
    await lineage.observe("unrelated", "v1", { status: "suspect" });
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
    await lineage.observe("price", "v1", { validForMs: 60_000 });
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
    advanceClock(60_001);
    expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
  });

  test("a lapse reaches history once, with no request to prompt it", async () => {
    const { lineage } = await lapsing();
    advanceClock(600_001);
    await runDurableObjectAlarm(lineage.stub());
    await runDurableObjectAlarm(lineage.stub());
    expect(
      (await lineage.history()).filter((event) => event.type === "fact.suspect"),
    ).toMatchObject([{ data: { key: "price", generation: 1 }, actor: { id: "service" } }]);
  });

  test("a read dated in the future is refused", async () => {
    const { body } = await newLineage().post("/observations", {
      key: "k",
      version: "1",
      value: 1,
      observedAt: iso(3_600_000),
    });
    expect(body.errors).toMatchObject([{ field: "observedAt" }]);
  });
});

test("facts are read back by key and by pages", async () => {
  const lineage = newLineage();
  const keys = ["a/b c?d#e%2F", "ü/😀", "__proto__", "plain"];
  for (const key of keys)
    await lineage.observe(key, "v1", { value: JSON.parse(`{"__proto__":${JSON.stringify(key)}}`) });
  for (const key of keys) {
    const { observation } = await ok(lineage.get(`/observations/${encodeURIComponent(key)}`));
    expect([observation.key, Object.entries(observation.value)]).toEqual([
      key,
      [["__proto__", key]],
    ]);
  }
  const first = await ok(lineage.get("/observations?limit=3"));
  const second = await ok(lineage.get(`/observations?limit=3&after=${first.next}`));
  expect([...first.observations, ...second.observations].map(({ key }) => key)).toEqual(keys);
  expect(second.next).toBeNull();

  await lineage.observe("plain", undefined, { version: "v2", digest: digest("value", "secret") });
  expect((await ok(lineage.get("/observations/plain"))).observation).not.toHaveProperty("value");
  expect(await verdict(lineage.get("/observations/missing"))).toBe("fact_not_found");
});
