import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";

/** A target that shares no code with the kit, and has the one flaw that it is given. */
async function targetWith(flaw) {
  const stored = new Map();
  let version = 41;
  const rivals = [];

  async function decide(message, ifMatch) {
    if (message.action === "resolve") return [409, { reason: "cancelled" }];
    if (Date.parse(message.deadline) <= Date.now() && flaw !== "ignores the deadline") {
      return [409, { reason: "deadline_passed" }];
    }
    if (ifMatch !== `"${version}"` && flaw !== "ignores the token") {
      return [412, { reason: "token_moved" }];
    }
    if (flaw === "checks outside the transaction") {
      // Waits until a second request has passed the same check, or plainly none is coming.
      await Promise.race([
        new Promise((go) => rivals.push(go) > 1 && rivals.splice(0).map((f) => f())),
        sleep(200),
      ]);
      rivals.length = 0;
    }
    if (flaw !== "never moves its ETag") version++;
    return [201, { outcome: "committed", commitId: randomUUID() }];
  }

  const origin = await startOrigin({
    "/": async ({ method, headers, body }) => {
      if (flaw === "wants a credential" && headers.authorization !== "Bearer open") {
        return { status: 401 };
      }
      const etag = `${flaw === "has a weak ETag" ? "W/" : ""}"${version}"`;
      const compresses = method === "GET" && headers["accept-encoding"].includes("gzip");
      if (compresses && flaw === "weakens its ETag when it compresses")
        return { headers: { etag: `W/${etag}` } };
      if (compresses && flaw === "drops its ETag when it compresses") return {};
      if (method === "GET") return { headers: { etag } };
      if (flaw === "redirects") return { status: 307, headers: { location: "/elsewhere" } };
      if (flaw === "is plain REST") return { body: '{"ok":true}' };
      const message = JSON.parse(body);
      const { profile, attemptId, effectDigest, action, token } = message;
      const hash = createHash("sha256").update(`stillholds.v1\nrequest\n${body}`).digest("hex");
      const digest = `sha256:${hash}`;
      const intact =
        (digest === headers["stillholds-request-digest"] || flaw === "trusts the digest header") &&
        headers["idempotency-key"] === attemptId &&
        (action === "resolve" || headers["if-match"] === token);
      if (!intact) return { status: 400 };
      const requestDigest = message.requestDigest ?? digest;
      const moved = action === "execute" && token !== etag;
      if (moved && flaw === "sends a bare 412" && !stored.has(attemptId)) return { status: 412 };

      const looks =
        !(flaw === "compares the ETag first" && moved) &&
        !(flaw === "cancels whatever is resolved" && action === "resolve");
      let record = looks && stored.get(attemptId);
      if (!record) {
        record = { requestDigest, answer: decide(message, token) };
        const keeps = !(flaw === "forgets a cancellation" && action === "resolve");
        if (keeps && !stored.has(attemptId)) stored.set(attemptId, record);
      }
      if (record.requestDigest !== requestDigest && flaw !== "replays to any request") {
        return { status: 422 };
      }
      const [status, outcome] = await record.answer;
      const echo = { profile, attemptId, requestDigest, effectDigest };
      if (flaw === "echoes too little") delete echo.effectDigest;
      return { status, body: JSON.stringify({ ...echo, outcome: "not_committed", ...outcome }) };
    },
  });
  onTestFinished(origin.close);
  return origin;
}

const verify = (url, args = [], env = {}) =>
  cli(["target", "verify", url, "--timeout", "30s", ...args], { env });

describe("target verify", () => {
  test.each([
    ["has no flaw", []],
    ["has a weak ETag", ["commit"]],
    ["weakens its ETag when it compresses", ["compression"]],
    ["drops its ETag when it compresses", ["compression"]],
    ["never moves its ETag", ["commit"]],
    ["redirects", ["commit"]],
    ["is plain REST", ["commit"]],
    ["echoes too little", ["commit"]],
    ["sends a bare 412", ["precondition"]],
    ["ignores the token", ["precondition", "atomic"]],
    ["replays to any request", ["conflict"]],
    ["trusts the digest header", ["integrity"]],
    ["ignores the deadline", ["deadline"]],
    ["cancels whatever is resolved", expect.arrayContaining(["resolve"])],
    ["forgets a cancellation", expect.arrayContaining(["cancel"])],
    ["compares the ETag first", expect.arrayContaining(["replay"])],
    ["checks outside the transaction", ["atomic"]],
  ])("a target that %s", async (flaw, expected) => {
    const origin = await targetWith(flaw);
    const { code, stdout } = await verify(origin.url, ["--json"]);
    const { rules } = JSON.parse(stdout);
    const broken = rules.filter(({ verdict }) => verdict === "broken").map(({ rule }) => rule);
    expect(broken).toEqual(expected);
    expect(code).toBe(flaw === "has no flaw" ? 0 : 1);
    expect(origin.requestsTo("/elsewhere")).toEqual([]);
  });

  test("says what it saw", async () => {
    const { stdout } = await verify((await targetWith("ignores the deadline")).url);
    expect(stdout).toMatch(/BROKEN +deadline .*\n +but a request a minute late got committed/);
  });

  test("takes the credential from the environment, and never prints it", async () => {
    const { url } = await targetWith("wants a credential");
    expect(await verify(url)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--credential-env"),
    });
    const args = ["--credential-env", "ORDERS"];
    expect((await verify(url, args, { ORDERS: "Bearer open" })).code).toBe(0);
    const spoilt = await verify(url, args, { ORDERS: "Bearer op\nen-secret" });
    expect(spoilt.code).toBe(2);
    expect(spoilt.stderr).not.toContain("secret");
  });

  test("bad usage exits 2 and sends nothing", async () => {
    const origin = await targetWith("has no flaw");
    expect((await verify("orders")).stderr).toContain("absolute URL");
    expect(await verify(origin.url, ["--effect", "{a:1}"])).toMatchObject({ code: 2 });
    expect(origin.requests).toEqual([]);
  });
});
