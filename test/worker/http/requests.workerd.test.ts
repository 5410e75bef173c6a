import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { stubOf } from "#platform/rpc.ts";
import { api, newKey, ok, verdict, withPlan } from "#test/support/workerd/api.ts";

function captureLog() {
  const lines = [];
  for (const level of ["log", "error"]) {
    const spy = vi.spyOn(console, level).mockImplementation((line) => lines.push(line));
    onTestFinished(() => spy.mockRestore());
  }
  return lines;
}

test("a key over its limit gets 429 and Retry-After, consumes nothing, and holds up no other key", async () => {
  const { lineage, plan } = await withPlan();
  const lease = await lineage.lease(plan, { ttlMs: 600_000 });
  const bindings = { ...env, STILLHOLDS_REQUESTS_PER_MINUTE: "3" };
  const [key, other] = [await newKey(["read", "gate"]), await newKey(["read"])];
  const start = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(start);
  onTestFinished(() => clock.mockRestore());

  for (let count = 0; count < 3; count++) await ok(lineage.get("", { key, bindings }));
  const { status, headers, body } = await lineage.gate(lease, {}, { key, bindings });
  expect([status, body.code, headers.get("retry-after")]).toEqual([429, "rate_limited", "20"]);
  await ok(lineage.get("", { key: other, bindings }));
  clock.mockReturnValue(start + 20_000);
  expect(await verdict(lineage.gate(lease, {}, { key, bindings }))).toBe("allowed");
  expect((await lineage.get("", { key, bindings })).status).toBe(429);
});

test("a flood of denials takes turns, and neither an allow nor another key waits", async () => {
  const { lineage, plan } = await withPlan();
  const bindings = { ...env, STILLHOLDS_REQUESTS_PER_MINUTE: "12000" };
  const [key, other] = [await newKey(["gate"]), await newKey(["gate"])];
  const lease = await lineage.lease(plan, { ttlMs: 600_000 });
  await ok(lineage.gate(lease));
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  const wait = vi.spyOn(scheduler, "wait").mockResolvedValue();
  onTestFinished(() => [clock, wait].forEach((spy) => void spy.mockRestore()));

  for (let count = 0; count < 53; count++)
    expect(await verdict(lineage.gate(lease, {}, { key, bindings }))).toBe("lease_consumed");
  await ok(lineage.gateOnce(plan, {}, { key, bindings }));
  expect(await verdict(lineage.gate(lease, {}, { key: other, bindings }))).toBe("lease_consumed");
  expect(wait.mock.calls).toEqual([[5], [10], [15]]);
});

test("a request's log line carries its id and decision, and nothing that the caller sent", async () => {
  const { lineage, plan } = await withPlan();
  const key = await newKey(["read", "gate"]);
  const lines = captureLog();
  await ok(lineage.gateOnce(plan));
  expect(lines).toEqual([]);

  const options = { key, bindings: { ...env, STILLHOLDS_LOG_REQUESTS: "true" } };
  const sent = { effect: "private-effect", reference: "private-reference" };
  const { headers, body } = await lineage.gateOnce(plan, sent, options);
  await lineage.get("/observations/private-key", options);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    {
      requestId: headers.get("stillholds-request-id"),
      route: "/v1/lineages/{lineage}/gate",
      lineage: lineage.name,
      status: 200,
      decisionId: body.decisionId,
    },
    { status: 404, code: "fact_not_found", requestId: expect.stringMatching(/^[\w-]{36}$/) },
  ]);
  expect(lines.join()).not.toMatch(/private|shk_/);
});

test("a valid traceparent reaches the log line, and a malformed one is ignored", async () => {
  const { lineage, plan } = await withPlan();
  const lines = captureLog();
  const bindings = { ...env, STILLHOLDS_LOG_REQUESTS: "true" };
  const valid = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
  for (const traceparent of [valid, `${valid}-private`])
    await ok(lineage.gateOnce(plan, {}, { bindings, headers: { traceparent } }));
  expect(lines.map((line) => JSON.parse(line).traceparent)).toEqual([valid, undefined]);
  const whoami = await api("GET", "/v1/whoami", undefined, { headers: { traceparent: valid } });
  expect(whoami.body).not.toHaveProperty("traceparent");
});

test("a failure is logged with its request id although the request log is off", async () => {
  const lines = captureLog();
  const bindings = { ...env, STILLHOLDS_LOCATION_HINT: "europe" };
  const { headers, body } = await api("GET", "/v1/lineages/any", undefined, { bindings });
  expect(body.detail).toMatch(/STILLHOLDS_LOCATION_HINT must be one of/);
  expect(JSON.parse(lines[0])).toMatchObject({
    level: "error",
    code: "not_configured",
    requestId: headers.get("stillholds-request-id"),
  });
});

// Local workerd has no jurisdictions, so this watches what the namespace is asked.
test("objects are asked for in the jurisdiction and near the place that are set", () => {
  const namespace = (place) => ({
    jurisdiction: namespace,
    idFromName: (name) => `${place}/${name}`,
    get: (id, options) => ({ id, ...options }),
  });
  const SOURCE = namespace("anywhere");
  expect(stubOf({ SOURCE }, "source", "s")).toEqual({ id: "anywhere/s" });
  const settings = { STILLHOLDS_JURISDICTION: "eu", STILLHOLDS_LOCATION_HINT: "weur" };
  expect(stubOf({ SOURCE, ...settings }, "source", "s")).toEqual({
    id: "eu/s",
    locationHint: "weur",
  });
});
