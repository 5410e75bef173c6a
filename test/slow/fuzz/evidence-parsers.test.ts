import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { ClaimError } from "#claims/index.ts";
import { predicatesFrom } from "#cli/commands/claims/evidence.ts";
import { verify as verifyHistory } from "#cli/commands/history/verify.ts";
import { verify as verifyReceiptFile } from "#cli/commands/receipts/verify.ts";
import { revisionOf, sourceFactOf } from "#cli/io/arguments.ts";
import { UsageError } from "#cli/io/errors.ts";
import { CHAIN_START } from "#core/chain.ts";
import { canonicalJson, digest, effectDigest } from "#core/digest.ts";
import { readAnswer } from "#core/fencing/report.ts";
import { executeBody, PROFILE, profileHeaders, resolveBody } from "#core/fencing/wire.ts";
import { root, tempFolder } from "#test/support/cli.ts";
import { memoryTarget, TOKEN } from "#test/support/memory-target.ts";
import { fuzzParser } from "./parser.ts";

const action = { effect: { amount: 25 }, target: "https://shop.test/pay", operation: "pay" };
const echo = {
  attemptId: "att_1",
  requestDigest: digest("request", 1),
  effectDigest: effectDigest(action),
};
const attempt = { id: "att_1", deadline: "9999-01-01T00:00:00Z", ...action, ...echo };

/** Runs a command on a file with this text, and resolves to the JSON that it prints. */
let folder;
async function printedBy(command, text) {
  const file = join(folder, "input");
  writeFileSync(file, text);
  const printed = [];
  const spies = [vi.spyOn(process.stdout, "write"), vi.spyOn(console, "log")];
  for (const spy of spies) spy.mockImplementation((line) => printed.push(line));
  await command(file).finally(() => spies.map((spy) => spy.mockRestore()));
  return JSON.parse(printed.join(""));
}
const inFolder = (samples) => () => {
  folder = tempFolder();
  return samples;
};
afterAll(() => {
  process.exitCode = undefined;
});

fuzzParser("wire requests, which run only the effect that their digest names", {
  samples: [executeBody(attempt, { ...action, token: TOKEN }), resolveBody(attempt)],
  cases: 300,
  async parse(text) {
    const body = text.toWellFormed();
    const target = memoryTarget();
    const init = { method: "POST", headers: profileHeaders(attempt.id, TOKEN, body), body };
    const { status } = await target.handle(new Request(action.target, init));
    expect(status).toBeLessThan(500);
    expect(target.effects).toEqual(status === 200 ? [action.effect] : []);
    if (status === 400) expect(target.answers.size).toBe(0);
  },
});

fuzzParser("wire answers, which count only with their echo", {
  samples: [
    JSON.stringify({
      profile: PROFILE,
      ...echo,
      outcome: "committed",
      commitId: "c1",
      result: [1],
    }),
  ],
  cases: 300,
  parse(text) {
    if (readAnswer(echo, 200, text).outcome === "indeterminate") return;
    expect(JSON.parse(text)).toMatchObject({ ...echo, outcome: "committed" });
  },
});

const kept = (name) => join(root, "test/fixtures/upgrade/0.1.0", name);
const receipt = JSON.parse(readFileSync(kept("receipt.json"), "utf8"));

fuzzParser("receipts, which verify only with the statement that was signed", {
  samples: inFolder([JSON.stringify({ receipt }), receipt.jws]),
  refuses: UsageError,
  async parse(text) {
    const options = { keys: kept("signing-keys.json"), json: true };
    const verdict = await printedBy((file) => verifyReceiptFile(file, options), text);
    if (verdict.valid || text === receipt.jws) expect(verdict.statement).toEqual(receipt.statement);
  },
});

fuzzParser("sets of public keys", {
  samples: inFolder([readFileSync(kept("signing-keys.json"), "utf8")]),
  refuses: UsageError,
  parse: (text) =>
    printedBy((keys) => verifyReceiptFile(kept("receipt.json"), { keys, json: true }), text),
});

const events = [];
for (const seq of [1, 2]) {
  const actor = { id: "admin", name: "admin" };
  const prevHash = (events.at(-1) ?? CHAIN_START).hash;
  const body = {
    stream: "lineage/a",
    seq,
    type: "fact.changed",
    at: "2030-01-01T00:00:00.000Z",
    actor,
    data: { seq },
    prevHash,
  };
  events.push({ ...body, hash: digest("event", body) });
}
const checkpoint = { type: "checkpoint", version: 1, seq: 1, hash: events[0].hash };
const jsonLines = (...values) => values.map(canonicalJson).join("\n");

fuzzParser("history exports, which verify only with the events that happened", {
  samples: inFolder([jsonLines(...events), jsonLines(events[0]), jsonLines(checkpoint, events[1])]),
  refuses: UsageError,
  async parse(text) {
    const { ok, head } = await printedBy((file) => verifyHistory(file, { json: true }), text);
    if (ok || text === jsonLines(...events)) expect(head.hash).toBe(events[head.seq - 1].hash);
  },
});

fuzzParser("revisions as arguments", {
  samples: ["plan/a@b@12"],
  refuses: UsageError,
  parse: revisionOf,
});
fuzzParser("facts as arguments", {
  samples: ["code/paths:a/b"],
  refuses: UsageError,
  parse: sourceFactOf,
});
fuzzParser("expiries as arguments", {
  samples: ["90d", "2999-01-01", "2999-01-01T00:00:00+02:00", "999999d"],
  refuses: (error) => error instanceof ClaimError || error instanceof UsageError,
  parse: (expires) => predicatesFrom({ expires }, []),
});
