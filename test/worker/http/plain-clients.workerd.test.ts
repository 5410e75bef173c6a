// What a client with no SDK may leave out, or send as null.
import { expect, test } from "vitest";
import { versionOf } from "#client/reading.ts";
import { digest } from "#core/digest.ts";
import { api, EFFECT, newLineage, ok, verdict, withPlan } from "#test/support/workerd/api.ts";

const plan = (more) => ({ id: "plan", kind: "plan", dependencies: [], ...more });

test.each(["lineage", "source"])(
  "a %s makes a version from the value, and takes overwrite",
  async (kind) => {
    const base = `/v1/${kind}s/test-${crypto.randomUUID()}`;
    if (kind === "source") await ok(api("PUT", base, { kind: "push" }));
    const observe = (more) => api("POST", `${base}/observations`, { key: "order", ...more });
    expect((await ok(observe({ value: { total: 1 } }))).observation.version).toBe(
      versionOf({ value: { total: 1 } }),
    );
    expect(await ok(observe({ digest: digest("value", { total: 1 }) }))).toMatchObject({
      changed: false,
    });
    expect((await observe({ value: null })).body.code).toBe("generation_conflict");
    expect((await observe({ value: null, overwrite: true, expectedGeneration: 1 })).status).toBe(
      400,
    );
    expect((await ok(observe({ value: null, overwrite: true }))).observation).toMatchObject({
      generation: 2,
      status: "current",
    });
  },
);

test("null stands for a field that is left out, at any depth, and stays null in a value", async () => {
  const lineage = newLineage();
  const observations = [{ key: "order", version: null, value: { note: null }, validForMs: null }];
  const dependencies = [
    {
      source: null,
      key: "order",
      generation: 1,
      fields: null,
      while: null,
      artifact: null,
      revision: null,
    },
  ];
  await ok(
    lineage.post("/batch", {
      observations,
      artifacts: [plan({ payload: null, dependencies, effects: null })],
    }),
  );
  expect((await ok(lineage.get("/observations/order"))).observation.value).toEqual({ note: null });
  const gate = { ...EFFECT, artifact: { id: "plan", revision: 1 }, onceKey: null, reads: null };
  expect(await verdict(lineage.post("/gate", gate))).toBe("allowed");
  const reads = [{ key: "order", version: null, value: { note: null }, asVersion: null }];
  expect(await verdict(lineage.post("/gate", { ...gate, reads }))).toBe("allowed");
  expect((await lineage.post("/gate", { ...gate, target: null })).status).toBe(400);
});

test("a payload's digest stands for the payload", async () => {
  const lineage = newLineage();
  const payloadDigest = digest("payload", { secret: 1 });
  const publish = (more) => lineage.post("/artifacts", plan(more));
  await ok(publish({ payload: { secret: 1 } }));
  expect(await ok(publish({ payloadDigest }))).toMatchObject({
    artifact: { payloadDigest },
    staleCount: 0,
  });
  expect((await ok(lineage.get("/artifacts/plan/2"))).artifact).not.toHaveProperty("payload");
  expect((await publish({})).body.detail).toContain("payload: is required");
  for (const payload of [1, null])
    expect((await publish({ payload, payloadDigest })).body.detail).toContain("must be left out");
});

test("fields of two forms are not called unknown", async () => {
  const { lineage, plan: artifact } = await withPlan();
  const refusal = async (read) =>
    (await lineage.post("/gate", { ...EFFECT, artifact, reads: [{ key: "policy", ...read }] }))
      .body;
  expect((await refusal({ version: "v1", value: 1 })).detail).toBe(
    "reads.0.value: cannot be given together with the other fields.",
  );
  expect((await refusal({ version: "v1", valeu: 1 })).detail).toContain("not a known field");
});

test("an artifact may be sent back as it was returned, but not with a field of the request in it", async () => {
  const { lineage, plan: summary } = await withPlan();
  for (const artifact of [summary, await lineage.read(summary)]) {
    for (const path of ["/gate", "/leases"]) await ok(lineage.post(path, { ...EFFECT, artifact }));
  }
  const { approval } = await ok(lineage.post("/approvals", { ...EFFECT, artifact: summary }));
  expect(approval.artifact).toEqual({ id: "plan", revision: 1 });
  const misplaced = await lineage.post("/gate", {
    ...EFFECT,
    artifact: { ...summary, onceKey: "a" },
  });
  expect(misplaced.body.detail).toBe("artifact.onceKey: is not a known field.");
});

test("a whole number as a version stands for its digits", async () => {
  const lineage = newLineage();
  expect((await lineage.observe("row", 7)).observation.version).toBe("7");
  const published = await lineage.publish("plan", ["row"]);
  const gate = (read) => verdict(lineage.gateOnce(published, { reads: [{ key: "row", ...read }] }));
  for (const read of [{ version: 7 }, { version: "7" }, { value: "any", asVersion: 7 }])
    expect(await gate(read)).toBe("allowed");
  expect(await gate({ version: 8 })).toBe("lease_stale");
  expect(await gate({ version: 7.5 })).toBe("invalid_request");
});

test.each(['"value": {"id": 1234567890123456789}', '"value": 1, "version": 1234567890123456789'])(
  "a 64-bit id is refused with the way out: %s",
  async (fields) => {
    const { status, body } = await newLineage().post("/observations", `{"key": "a", ${fields}}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining("as a string")]);
  },
);
