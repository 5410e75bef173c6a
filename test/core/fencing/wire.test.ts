import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { effectDigest } from "#core/digest.ts";
import { readAnswer } from "#core/fencing/report.ts";
import { echoOf, executeBody, requestDigest, resolveBody } from "#core/fencing/wire.ts";

test("the examples of the wire profile are what is sent and accepted", () => {
  const page = readFileSync(new URL("../../../docs/wire-profile.md", import.meta.url), "utf8");
  const [execute, resolve, answer] = page.match(/^\{.*\}$/gm);
  const where = { target: "https://shop.example/orders/42/refund", operation: "refund" };
  const payload = { effect: { amount: 25 }, token: '"41"' };
  const attempt = {
    ...where,
    id: "att_7f3a",
    deadline: "2030-01-01T12:00:30.000Z",
    effectDigest: effectDigest({ ...where, ...payload }),
    requestDigest: requestDigest(execute),
  };
  expect(executeBody(attempt, payload)).toBe(execute);
  expect(resolveBody(attempt)).toBe(resolve);
  expect(page.match(/(?<=Request-Digest: )\S+/g)).toEqual([execute, resolve].map(requestDigest));
  expect(readAnswer(echoOf(attempt), 200, answer)).toMatchObject({ outcome: "committed" });
});
