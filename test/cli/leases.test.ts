import { expect, test } from "vitest";
import { keyOf } from "#test/support/requests.ts";
import { sharedService } from "#test/support/service.ts";
import { shellOn } from "./shell.ts";

const service = sharedService();
const DEPLOY = ["--", process.execPath, "-p", "'deployed'"];

test("a lease is taken, validated, and used once for its own command", async () => {
  const { run, json } = await shellOn(service);
  const leased = await run(["lease", "plan@1", "--ttl", "5m", "--once-key", "k", ...DEPLOY]);
  const id = leased.stdout.trim();
  expect(id).toMatch(/^lease_\w+$/);
  expect((await run(["validate", id])).stdout).toContain("holds");
  expect((await json(["validate", id, "--", "other"], 77)).code).toBe("effect_mismatch");
  expect((await run(["gate", id, "--once-key", "j", ...DEPLOY])).stderr).toContain("--once-key");
  expect(await run(["gate", id, ...DEPLOY])).toMatchObject({ code: 0, stdout: "deployed\n" });
  expect((await json(["gate", id, ...DEPLOY], 77)).code).toBe("lease_consumed");
  expect(await run(["lease", "plan@1", "--once-key", "k", ...DEPLOY])).toMatchObject({
    code: 77,
    stdout: "",
  });
  expect((await run(["leases"])).stdout).toBe(`${id}  consumed  plan@1  run on shell  done\n`);
});

test("a revalidated lease passes on evidence that is newer than it", async () => {
  const { json } = await shellOn(service);
  await json(["publish", "seen", "--on", "policy@1", "--completeness", "observed"]);
  const terms = ["--assurance", "revalidated", "--effect", "1"];
  expect((await json(["lease", "plan@1", ...terms], 77)).code).toBe("completeness_insufficient");
  const { lease } = await json(["lease", "seen@1", ...terms]);
  const env = { STILLHOLDS_KEY: await keyOf(service, "shop", ["read", "gate", "authority:shop"]) };
  const gate = (time, code) =>
    json(["gate", lease.id, "--effect", "1", "--authority", "shop", "--read-at", time], code, {
      env,
    });
  expect((await gate("2020-01-01T00:00:00Z", 77)).code).toBe("evidence_invalid");
  expect((await gate(new Date().toISOString())).assurance).toBe("revalidated");
});

test("all open leases end at once, and used ones and new ones are left alone", async () => {
  const { run, json, lineage, gate } = await shellOn(service);
  const terms = { artifact: { id: "plan", revision: 1 }, effect: 1, target: "t", operation: "o" };
  const take = async () => (await lineage.leases.acquire(terms)).lease;
  const [first, second, third] = [await take(), await take(), await take()];
  const used = await gate();
  expect((await run(["leases", "revoke"])).code).toBe(2);
  expect((await json(["leases", "revoke", first.id])).lease.code).toBe("lease_revoked");
  expect(await json(["leases", "revoke", "--all", "--reason", "incident"])).toEqual({ revoked: 2 });
  for (const lease of [second, third]) {
    expect(await lineage.leases.gate(lease, { effect: 1 })).toMatchObject({
      code: "lease_revoked",
      detail: expect.stringContaining("every open lease: incident"),
    });
  }
  expect((await lineage.leases.report(used.leaseId, "done")).state).toBe("consumed");
  const later = await take();
  expect((await json(["leases", "--state", "open"])).leases.map(({ id }) => id)).toEqual([
    later.id,
  ]);
  expect((await lineage.leases.gate(later, { effect: 1 })).allowed).toBe(true);
});

test("a step that the plan offers to carry forward is carried from the shell", async () => {
  const { lineage, run, json } = await shellOn(service);
  await lineage.facts.set("policy", { version: "v2", value: 2 });
  const refused = await run(["carry-forward", "plan"]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("other content")]);
  await lineage.facts.set("policy", { version: "v3", value: 1 });
  expect((await run(["plan"])).stdout).toContain("run carry-forward");
  const carry = ["carry-forward", "plan", "--idempotency-key", "k"];
  expect((await run(carry)).stdout).toBe("plan@2 is fresh.\n");
  expect((await json(carry)).artifact.revision).toBe(2);
});

test("a retired revision allows nothing, and the graph shows what rests on what", async () => {
  const { run, json, gate } = await shellOn(service);
  await json(["publish", 'say "hi"', "--on-artifact", "plan@1"]);
  await json(["retire", "plan@1", "--reason", "done"]);
  expect((await gate()).code).toBe("artifact_retired");
  await json(["observe", "policy", "--version", "v2"]);
  expect((await run(["graph"])).stdout.replace(/ +/g, " ")).toBe(
    'plan@1 is stale, and retired.\n requires policy@1 (stale)\nsay "hi"@1 is stale.\n requires plan@1 (stale)\n',
  );
  expect((await run(["graph", "plan", "--format", "dot"])).stdout).toContain(
    '"revision plan@1" -> "revision say \\"hi\\"@1" [color=red, style=solid];',
  );
  expect((await json(["graph", "plan@1"])).observations).toMatchObject([
    { key: "policy", generation: 2 },
  ]);
});

test("an event that is observed again undoes nothing", async () => {
  const { run, json } = await shellOn(service);
  const observe = (version, id) => ["observe", "policy", "--version", version, "--event-id", id];
  await json(observe("v2", "e1"));
  await json(observe("v3", "e2"));
  expect(await json(observe("v2", "e1"))).toMatchObject({
    changed: false,
    observation: { version: "v3" },
  });
  expect((await run(observe("v4", "e1"))).stderr).toContain("Give each event its own id");
});

test("a pin that lacks its flag is not taken for a command", async () => {
  const { run } = await shellOn(service);
  expect(await run(["publish", "plan", "--on", "policy@1", "limit@1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"limit@1" is one argument too many'),
  });
});
