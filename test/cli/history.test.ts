import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { verifyReceipt } from "#client/index.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import { refundCase, SERVE, startNetwork } from "#test/support/shop.ts";
import { durableTarget } from "#test/support/targets.ts";
import { shellOn } from "./shell.ts";

const service = sharedService(SERVE);
let target, network;
beforeAll(async () => {
  [target, network] = await Promise.all([durableTarget(), startNetwork()]);
});
afterAll(() => Promise.all([target?.close(), network?.close()]));

const newRefund = async () =>
  refundCase(service, network.connect(await target.newOrder()), "service");
const admin = (args) => cli(args, { env: service.env });
function saved(content) {
  const file = join(tempFolder(), "export.jsonl");
  writeFileSync(file, content);
  return file;
}

test("explain shows a fenced effect's key, facts, evidence and receipt after its lineage is gone", async () => {
  const refund = await newRefund();
  const { attempt } = await refund.run({ reference: "ticket 9" });
  await service.stillholds.operations.deleteLineage(refund.name);

  const { stdout } = await admin(["explain", attempt.decisionId]);
  expect(stdout).toMatch(
    /allowed\n.*key +agent .*artifact +plan@1\n.*evidence +read by shop.*fact +order@1 at version a.*is committed\n +receipt +ey/s,
  );
  const { decisions } = JSON.parse(
    (await admin(["explain", "--reference", "ticket 9", "--json"])).stdout,
  );
  const keys = await service.stillholds.adapters.signingKeys();
  expect(await verifyReceipt(decisions[0].receipt.jws, keys)).toMatchObject({ valid: true });
  expect((await admin(["explain", "--reference", "ticket 10"])).code).toBe(1);
});

test("an export of history verifies offline however it was saved, and no change to it does", async () => {
  const { run, gate } = await shellOn(service);
  await gate({ reference: "café \u2028" });
  await gate();
  const text = (await run(["history", "export"])).stdout;
  const lines = text.trimEnd().split("\n");
  const head = JSON.parse(lines[3]).hash;
  const verify = (content, ...more) =>
    cli(["history", "verify", saved(content), "--json", ...more]);

  const tail = (await run(["history", "export", "--after", "2"])).stdout;
  for (const same of [
    Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    Buffer.from(text, "latin1"),
    `\uFEFF${lines[0]}\n${lines[1]}\n\n${tail}`,
    tail,
  ])
    expect(JSON.parse((await verify(same, "--head", head)).stdout)).toMatchObject({
      ok: true,
      head: { seq: 4 },
    });

  for (const [changed, seq] of [
    [text.replace('"bank"', '"bunk"'), 3],
    [text.replace('"actor"', '"note":1,"actor"'), 1],
    [lines.toSpliced(1, 1).join("\n"), 2],
    [lines.slice(1).join("\n"), 1],
    [lines.slice(0, 3).join("\n"), 3],
  ]) {
    const { code, stdout } = await verify(changed, "--head", head);
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: false, seq }]);
  }
  expect(await verify(text.slice(0, -20))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Line 4"),
  });
  expect((await verify("")).code).toBe(2);
});

test("PROV-JSON leads from a decision to its key and to the version of its fact", async () => {
  const { run, gate, lineage } = await shellOn(service);
  const { decisionId } = await gate();
  await lineage.facts.set("policy", { version: "v2", value: 2 });
  const prov = JSON.parse((await run(["history", "export", "--format", "prov"])).stdout);
  const follow = (relation, from, id, to) =>
    Object.values(prov[relation]).find((one) => one[`prov:${from}`] === id)[`prov:${to}`];

  const decision = `sh:decision/${decisionId}`;
  expect(prov.activity[decision]["sh:target"]).toBe("bank");
  expect(prov.agent[follow("wasAssociatedWith", "activity", decision, "agent")]["prov:label"]).toBe(
    "admin",
  );
  const plan = follow("used", "activity", decision, "entity");
  const fact = follow("wasDerivedFrom", "generatedEntity", plan, "usedEntity");
  expect([prov.entity[plan]["prov:label"], prov.entity[fact]["sh:version"]]).toEqual([
    "plan@1",
    "v1",
  ]);
  expect(prov.activity[follow("wasInvalidatedBy", "entity", fact, "activity")]["sh:version"]).toBe(
    "v2",
  );
});

test("a source's history is exported too", async () => {
  const source = service.stillholds.source("limits");
  await source.put({ kind: "push" });
  expect((await admin(["observe", "refund", "--source", "limits", "--value", "50"])).code).toBe(0);
  const { stdout } = await admin(["history", "export", "--source", "limits"]);
  expect((await cli(["history", "verify", "-"], { input: stdout })).stdout).toContain(
    "of source/limits form an unbroken chain",
  );
  const prov = await admin(["history", "export", "--source", "limits", "--format", "prov"]);
  expect(Object.keys(JSON.parse(prov.stdout).entity)).toEqual(["sh:source/limits/fact/refund/1"]);
});

test("a lineage's settings are shown and changed, and it expires by them", async () => {
  const { run, json, lineage } = await shellOn(service);
  const settings = (...flags) => ["lineage", "settings", lineage.name, ...flags];
  expect((await run(settings())).stdout).toMatch(/expireAfterIdleMs\W+never/);
  expect((await run(settings("--expire-after-idle", "999ms"))).code).toBe(2);
  expect(await json(settings("--expire-after-idle", "1s", "--max-depth", "7"))).toMatchObject({
    expireAfterIdleMs: 1000,
    maxDepth: 7,
  });
  const code = () => lineage.status().catch((error) => error.code);
  await expect.poll(code, { timeout: 30_000 }).toBe("lineage_not_found");
});

test("a lineage is exported, deleted and restored, and a damaged file changes nothing", async () => {
  const { run, json, lineage, gate } = await shellOn(service);
  const { name } = lineage;
  const text = (await run(["lineage", "export", name])).stdout;
  for (const [bad, said] of [
    [text.replace('"v1"', '"v9"'), "altered"],
    [text + text, "does not follow"],
    ["", "ends before its last page"],
  ])
    expect(await run(["lineage", "restore", name, saved(bad)])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(said),
    });
  expect((await run(["lineage", "delete", name])).code).toBe(2);
  expect((await gate({ onceKey: "once" })).allowed).toBe(true);

  await json(["lineage", "delete", name, "--yes"]);
  expect(await json(["lineage", "restore", name, "-"], 0, { input: text })).toMatchObject({
    restored: true,
  });
  expect(await json(["recover"])).toMatchObject({ done: true });
  await lineage.facts.set("policy", { version: "v1", value: 1 });
  expect((await gate({ onceKey: "once" })).code).toBe("effect_already_used");
  expect((await gate()).allowed).toBe(true);
});
