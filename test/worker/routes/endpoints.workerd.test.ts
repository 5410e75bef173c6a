import { env } from "cloudflare:workers";
import { expect, onTestFinished, test } from "vitest";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { timestamp } from "#core/time.ts";
import { d1ServiceEndpoints } from "#platform/service-endpoints.ts";
import { api, newKey, ok } from "#test/support/workerd/api.ts";

async function putChat() {
  const body = { url: "https://hooks.example/secret", prefixes: ["nothing-"] };
  onTestFinished(() => api("DELETE", "/v1/endpoints/chat"));
  return (await ok(api("PUT", "/v1/endpoints/chat", body))).endpoint;
}

test("an endpoint of the service hears of denials and unknown outcomes only if it asks", async () => {
  const { on } = await putChat();
  expect(on).toEqual(["stale", "suspect", "faulted", "approval_requested", "approval_decided"]);
});

test("the status names an endpoint that has failed for a while, to keys with no prefixes", async () => {
  const endpoint = await putChat();
  const reason = "the receiver answered 500";
  const failSince = (time) =>
    d1ServiceEndpoints(env).note(endpoint, {
      disabled: false,
      failure: { reason, since: timestamp(time), givenUp: 3 },
    });
  const failing = async (key) =>
    (await ok(api("GET", "/v1/status", undefined, key && { key }))).failingEndpoints;

  await failSince(Date.now() + 3_600_000);
  expect(await failing()).toBeUndefined();
  const since = Date.now() - SERVICE_LIMITS.failingMs;
  await failSince(since);
  expect(await failing()).toEqual([
    {
      name: "chat",
      host: "hooks.example",
      since: timestamp(since),
      reason,
      disabled: false,
      givenUp: 3,
    },
  ]);
  expect(await failing(await newKey(["read"], { prefixes: ["a-"] }))).toBeUndefined();
});
