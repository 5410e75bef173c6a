import { afterAll, beforeAll, expect, test } from "vitest";
import { effectDigest } from "#core/digest.ts";
import { executeBody, requestDigest } from "#core/fencing/wire.ts";
import { strictHttpAdapter } from "#shared/fence-client/http-adapter.ts";
import { startOrigin } from "#test/support/origin.ts";

const ports = { fetch, abortAfter: (ms) => AbortSignal.timeout(ms) };
const payload = { effect: { amount: 5 }, token: '"41"' };
let origin, attempt, bound;

beforeAll(async () => {
  origin = await startOrigin();
  const where = { target: `${origin.url}/refund`, operation: "refund" };
  const digest = effectDigest({ ...where, ...payload });
  attempt = { ...where, id: "a1", deadline: "2030-01-01T00:00:00.000Z", effectDigest: digest };
  attempt.requestDigest = requestDigest(executeBody(attempt, payload));
  bound = {
    profile: "stillholds.fence.v1",
    attemptId: "a1",
    requestDigest: attempt.requestDigest,
    effectDigest: digest,
    outcome: "committed",
    commitId: "c1",
  };
});
afterAll(() => origin.close());

function answering(page, options = {}, given = ports) {
  origin.pages["/refund"] = page;
  origin.requests.length = 0;
  return strictHttpAdapter({ urls: [attempt.target], timeoutMs: 30_000, ...options }, given);
}
const json = (status, body) => ({ status, body: JSON.stringify(body) });

test("a resolve carries no effect and no token", async () => {
  const finding = await answering(json(200, bound)).resolve(attempt);
  expect(finding).toMatchObject({ outcome: "committed", commitId: "c1" });
  expect(JSON.parse(origin.requests[0].body)).not.toHaveProperty("effect");
  expect(JSON.parse(origin.requests[0].body)).not.toHaveProperty("token");
  expect(origin.requests[0].headers["if-match"]).toBe('"stillholds-resolve"');
});

test("a bare 412 is a refusal of a send, and no answer to a resolve", async () => {
  const adapter = answering({ status: 412, body: "Precondition Failed" });
  expect(await adapter.send(attempt, payload)).toEqual({ outcome: "precondition_failed" });
  expect(await adapter.resolve(attempt)).toMatchObject({ outcome: "indeterminate" });
});

test("an outcome under the wrong status, or one that reads two ways, settles nothing", async () => {
  const twice = JSON.stringify(bound).replace("{", '{"outcome":"not_committed",');
  const moved = { ...bound, outcome: "not_committed", reason: "token_moved" };
  for (const page of [
    json(202, bound),
    json(412, bound),
    json(500, bound),
    json(200, moved),
    json(412, { ...moved, attemptId: "a2" }),
    { body: twice },
  ]) {
    expect(await answering(page).send(attempt, payload)).toMatchObject({ cause: "unbound_answer" });
  }
});

test("an answer may be 64 KiB and no more", async () => {
  const padded = (size) => ({ body: JSON.stringify(bound).padEnd(size) });
  expect((await answering(padded(65_536)).send(attempt, payload)).outcome).toBe("committed");
  expect((await answering(padded(65_537)).send(attempt, payload)).cause).toBe("answer_too_large");
});

test("the timeout is 5 s unless set, and covers a body that never ends", async () => {
  const timer = new AbortController();
  const asked = [];
  const adapter = answering(
    (_, response) => void response.writeHead(200).write("{"),
    { timeoutMs: undefined },
    {
      abortAfter: (ms) => asked.push(ms) && timer.signal,
      fetch: (url, init) => fetch(url, init).finally(() => setImmediate(() => timer.abort())),
    },
  );
  expect(await adapter.send(attempt, payload)).toMatchObject({ cause: "timeout" });
  expect(asked).toEqual([5000]);
});

test("nothing leaves for an unlisted URL or a weak token", async () => {
  const adapter = answering(json(200, bound));
  for (const token of ['W/"41"', "41", "*", '"41", "42"', '"4\n1"']) {
    expect(adapter.refuses({ target: attempt.target, token })).toContain("strong ETag");
    expect((await adapter.send(attempt, { ...payload, token })).outcome).toBe("indeterminate");
  }
  await adapter.send({ ...attempt, target: `${attempt.target}/` }, payload);
  await adapter.resolve({ ...attempt, target: `${attempt.target}?x` });
  expect(origin.requests).toEqual([]);
});

test.each(["If-Match", "idempotency-key", "Content-Type", "Stillholds-Request-Digest", "Host"])(
  "the header %s cannot be overridden",
  (name) => expect(() => answering({}, { headers: { [name]: "x" } })).toThrow("the profile"),
);

test("a bad credential is refused without being quoted", () => {
  const make = () => answering({}, { headers: { authorization: "hunter2\n" } });
  expect(make).toThrow(/^(?!.*hunter2).*printable ASCII/s);
});
