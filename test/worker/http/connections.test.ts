import { Agent, request } from "node:http";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { standard } from "#test/support/senders.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";

const MIB = 1024 * 1024;
const OBSERVE = "/v1/lineages/a/observations";
const WEBHOOK = "/v1/webhooks/policy";
const ADMIN = { authorization: `Bearer ${ADMIN_KEY}` };

const service = sharedService();
let secret;
beforeAll(async () => {
  secret = (await service.stillholds.source("policy").put({ kind: "push" })).webhookSecret;
});

/** Sends requests one after another over a single connection, for as long as the service keeps it. */
function connection() {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  return (path, headers, body, { chunked = false, end = true } = {}) =>
    new Promise((resolve, reject) => {
      const sent = request(service.url + path, { method: body ? "POST" : "GET", headers, agent });
      sent.on("error", reject).on("response", async (response) => {
        await response.toArray();
        resolve({ status: response.statusCode, reused: sent.reusedSocket });
      });
      if (chunked || !end) sent.write(body);
      if (end) sent.end(chunked ? undefined : body);
    });
}

test.each([
  ["too large", OBSERVE, 2, () => ADMIN, 413],
  ["far too large", OBSERVE, 12, () => ADMIN, 413],
  [
    "too large for MCP",
    "/mcp",
    6,
    () => ({
      ...ADMIN,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    }),
    413,
  ],
  ["without a key", OBSERVE, 2, () => ({}), 401],
  ["for a route that takes none", "/health", 2, () => ADMIN, 405],
  [
    "of a webhook that is too large to read",
    WEBHOOK,
    2,
    (body) => standard(secret, body).headers,
    413,
  ],
  [
    "of a webhook that is too large to verify",
    WEBHOOK,
    33,
    () => standard(secret, "").headers,
    413,
  ],
  ["of a webhook with no signature", WEBHOOK, 2, () => ({}), 401],
])(
  "after a body %s, the connection takes the next request",
  async (_, path, size, headers, status) => {
    const body = "x".repeat(size * MIB);
    // Verifying 32 MiB of unknown length can take a busy machine longer than an idle connection is kept.
    for (const chunked of size > 32 ? [false] : [false, true]) {
      const send = connection();
      expect(await send(path, headers(body), body, { chunked })).toMatchObject({
        status,
      });
      expect(await send("/health")).toMatchObject({ status: 200, reused: true });
    }
  },
);

test.each([2 * MIB, 2 ** 31])(
  "a body of %d bytes that never comes is refused without waiting for it",
  async (length) => {
    const send = connection();
    const headers = { ...ADMIN, "content-length": length };
    expect(await send(OBSERVE, headers, "{", { end: false })).toMatchObject({
      status: 413,
    });
  },
);
