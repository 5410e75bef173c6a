import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliPath, tempFolder } from "#test/support/cli.ts";
import { sharedService, startService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService({ args: ["--cron-every", "1d"] });
const node = (script, ...args) => ["--", process.execPath, "-e", script, "--", ...args];

test("observe, publish, gate, status and plan carry a release from a shell", async () => {
  const { run, json } = await shellOn(service);
  const ran = join(tempFolder(), "ran");
  const deploy = node("fs.writeFileSync(process.argv[1], '')", ran);
  const file = join(tempFolder(), "tests.json");
  writeFileSync(file, Buffer.from('\uFEFF{\r\n"suite": "grün"\r\n}', "utf16le"));
  expect((await run(["observe", "ci/tests", "--value-file", file, "--version", "a1"])).stdout).toBe(
    "ci/tests@1 is current at version a1.\n",
  );
  const same = await json([
    "observe",
    "ci/tests",
    "--value",
    '{"suite":"grün"}',
    "--version",
    "a1",
  ]);
  expect(same.changed).toBe(false);
  const published = await json([
    "publish",
    "release",
    "--on",
    "ci/tests@1",
    "--on-artifact",
    "plan@1",
  ]);
  expect(published.artifact).toMatchObject({ revision: 1, status: "fresh" });
  expect(await json(["gate", "release@1", "--read", "ci/tests=b2", ...deploy], 77)).toMatchObject({
    code: "lease_stale",
  });

  expect((await json(["observe", "ci/tests", "--version", "b2"])).staleCount).toBe(1);
  const denied = await run(["gate", "release@1", ...deploy]);
  expect([denied.code, denied.stdout, existsSync(ran)]).toEqual([77, "", false]);
  expect(denied.stderr).toContain('"ci/tests" changed from a1 to b2');
  expect((await json(["status", "release"], 1)).artifact.status).toBe("stale");
  expect((await run(["status"])).stdout).toMatch(
    /current +ci\/tests@2.*fresh +plan@1.*stale +release@1/s,
  );
  expect((await run(["plan"])).stdout).toMatch(
    /^1\. replan release@1\n.*a1 to b2: {"suite":"grün"} → "b2"\nKeep plan@1\.\n$/,
  );

  expect((await run(["publish", "release", "--on", "ci/tests@1"])).code).toBe(1);
  await json(["publish", "release", "--on", "ci/tests@2"]);
  expect(await json(["gate", "release@3", ...deploy])).toMatchObject({
    allowed: true,
    outcome: "done",
  });
  expect(existsSync(ran)).toBe(true);
});

test("--read-file is judged like any read, however the file was saved", async () => {
  const { run, json } = await shellOn(service);
  await json(["observe", "order", "--value", '{"total":40,"note":"grün"}']);
  await json(["publish", "refund", "--on", "order@1", "--except", "/note"]);
  const file = join(tempFolder(), "a=b.json");
  const gate = (bytes) => {
    writeFileSync(file, bytes);
    return run(["gate", "refund@1", "--effect", "1", "--read-file", `order=${file}`]);
  };
  expect((await gate(Buffer.from('\uFEFF{"total":40,\r\n"note":"x"}', "utf16le"))).code).toBe(0);
  expect(await gate('{"total":55}')).toMatchObject({
    code: 77,
    stderr: expect.stringContaining("/total 40 → 55"),
  });
  expect(await gate("")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not valid JSON"),
  });
});

test("the command gets its arguments, input and decision id with no shell between", async () => {
  const { run } = await shellOn(service);
  const words = ["$(id)", "a b", "*", "--json", "; true"];
  const script =
    "console.log(JSON.stringify([process.argv.slice(1), fs.readFileSync(0, 'utf8'), process.env.STILLHOLDS_DECISION_ID]))";
  const { stdout } = await run(["gate", "plan@1", ...node(script, ...words)], { input: "typed" });
  expect(JSON.parse(stdout)).toEqual([words, "typed", expect.stringMatching(/^dec_/)]);
});

test("a failure keeps its exit code and its onceKey, unless it is known to have had no effect", async () => {
  const { json } = await shellOn(service);
  const gate = (code, ...rest) => json(["gate", "plan@1", "--once-key", "refund", ...rest], code);
  const fail = node("console.log('noise'); process.exit(3)");
  expect(await gate(127, "--", "no-such-program-here")).toMatchObject({
    outcome: "failed_no_effect",
  });
  expect(await gate(3, "--failure-means-no-effect", ...fail)).toMatchObject({
    outcome: "failed_no_effect",
  });
  const { decisionId } = await gate(3, ...fail);
  expect((await service.stillholds.operations.explain(decisionId)).decision.reported.outcome).toBe(
    "unknown",
  );
  expect(await gate(77, ...fail)).toMatchObject({ allowed: false, code: "effect_already_used" });
});

test("a signal reaches the command, whose outcome is then unknown whatever was promised", async () => {
  const { env, lineage } = await shellOn(service);
  const script =
    "process.on('SIGTERM', () => process.exit(9)); console.log('ready'); setInterval(() => {}, 1000)";
  const args = [cliPath, "gate", "plan@1", "--failure-means-no-effect", ...node(script)];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([9, null]);
  expect((await lineage.leases.list().next()).value.outcome).toBe("unknown");
});

test("without a decision nothing runs, and bad usage says what to write", async () => {
  const { run } = await shellOn(service);
  const refused = await run(["gate", "plan@1", ...node("console.log('ran')")], {
    env: { STILLHOLDS_KEY: "wrong" },
  });
  expect([refused.code, refused.stdout]).toEqual([125, ""]);
  for (const [args, said] of [
    [["gate", "plan", "--", "true"], "ID@REVISION"],
    [["publish", "plan", "--on", "policy"], "KEY@GENERATION"],
    [["observe", "policy", "--value", "{a:1}"], "--value: not valid JSON"],
    [["waive", "policy", "--for", "1h"], "--reason"],
  ])
    expect(await run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
});

test("keys are made, listed and revoked, and a waiver is granted and ended", async () => {
  const { run, json, lineage, gate } = await shellOn(service);
  const made = await run([
    "keys",
    "create",
    "agent",
    "--scope",
    "read,gate",
    "--prefix",
    lineage.name,
  ]);
  const asAgent = { env: { STILLHOLDS_KEY: made.stdout.trim() } };
  await json(["observe", "policy", "--suspect", "timed out\u001b[2J"]);
  const denied = await run(["gate", "plan@1", "--effect", "1"], asAgent);
  expect(denied.stderr).toContain("timed out\\u001b[2J");
  await json(["waive", "policy", "--for", "10m", "--reason", "outage"]);
  expect((await run(["gate", "plan@1", "--effect", "1"], asAgent)).stderr).toContain(
    "under a waiver: outage",
  );
  expect(await json(["waive", "policy", "--end"])).toEqual({ ended: true });
  expect((await gate()).code).toBe("dependency_unverified");

  const [{ id, scopes }] = (await json(["keys"])).keys;
  expect(scopes).toEqual(["read", "gate"]);
  await json(["keys", "revoke", id]);
  expect((await run(["status"], asAgent)).stderr).toContain("revoked");
});

test("serve limits and logs requests only when asked to", async () => {
  const strict = await startService({ args: ["--requests-per-minute", "1", "--log-requests"] });
  try {
    const twice = async ({ url, env }) => {
      const ask = () =>
        fetch(`${url}/v1/whoami`, { headers: { authorization: `Bearer ${env.STILLHOLDS_KEY}` } });
      return [await ask(), await ask()];
    };
    const [, limited] = await twice(strict);
    expect(limited.status).toBe(429);
    await expect.poll(strict.output).toContain(limited.headers.get("stillholds-request-id"));
    expect((await twice(service)).map(({ status }) => status)).toEqual([200, 200]);
    expect(service.output()).not.toContain("requestId");
  } finally {
    await strict.stop();
  }
});
