import { expect, test } from "vitest";
import { sourceFindings } from "#client/doctor/findings.ts";
import { clockFindings, outageFinding } from "#client/doctor/service.ts";

const source = {
  name: "policy",
  kind: "push",
  config: { kind: "push" },
  gaps: [],
  secrets: {},
  outbox: { seq: 1, pending: 0 },
};
const since = "2030-01-01T00:00:00.000Z";
const findings = (more) => [...sourceFindings({ ...source, ...more }, since)];

test("a change that has not settled is named with when it will", () => {
  expect(findings({})).toEqual([]);
  const until = "2030-01-01T00:00:06.000Z";
  expect(findings({ unsettled: { holders: 2, until } })).toMatchObject([
    { code: "change_unsettled", since, detail: expect.stringContaining(until) },
  ]);
});

test("suspect facts are one problem with the failing check that caused them", () => {
  const suspect = { facts: 1, key: "limit", cause: "It lapsed.", since };
  expect(findings({ suspect })).toMatchObject([{ code: "source_suspect", since }]);
  for (const cause of ["Host down", "Host down."])
    expect(findings({ suspect: { ...suspect, cause } })[0].detail).toContain("down. Have their");
  const lastCheck = { ok: false, at: since, reason: "It answered 503." };
  expect(findings({ suspect, lastCheck }).map(({ code }) => code)).toEqual(["check_failing"]);
});

test("a failing check dates from its first failure, also before any fact has lapsed", () => {
  const lastCheck = { ok: false, at: "2030-01-01T00:10:00.000Z", failingSince: since };
  expect(findings({ lastCheck })).toMatchObject([{ code: "check_failing", since }]);
});

test("a service whose clock is far from the caller's is named, with the direction", () => {
  const details = (aheadMs) => [...clockFindings(aheadMs, 0)].map(({ detail }) => detail);
  expect(details(5000)).toEqual([]);
  expect(details(3_600_000)).toEqual([expect.stringContaining("3600 s ahead of")]);
  expect(details(-3_600_000)).toEqual([expect.stringContaining("3600 s behind")]);
});

test("a full disk under serve is not sent to Cloudflare's log", () => {
  const error = { message: "The disk is full.", problem: { quota: "disk" } };
  const fixIn = (isServe) => outageFinding(error, { url: "http://127.0.0.1:8787", isServe }).fix;
  expect([fixIn(true), fixIn(false)]).toEqual(["df -h .", "npx wrangler tail"]);
});
