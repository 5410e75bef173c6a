import { expect, test, vi } from "vitest";
import { importClaims, invalidateClaim, revalidateClaim } from "#claims/index.ts";
import { syncLineage } from "#cli/commands/claims/sync-lineage.ts";
import { paths, repository } from "#test/support/repository.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService({ args: ["--cron-every", "1d"] });
const HOUR_MS = 3_600_000;
const effect = { effect: { deploy: 1 }, target: "production", operation: "deploy" };

/** The claim `api` depends on `auth`. A plan depends on `api`. */
async function synced(authWhile = []) {
  const repo = repository({ auth: "jwt", api: "1" });
  const { cwd } = repo;
  await importClaims(
    [
      { id: "auth", text: "Auth uses JWTs", while: [paths("auth"), ...authWhile] },
      { id: "api", text: "The API is stateless", while: [paths("api")], dependsOn: ["auth"] },
    ],
    { cwd },
  );
  repo.commit();
  const lineage = service.freshLineage();
  const sync = (options, maxAgeMs = HOUR_MS) =>
    syncLineage(lineage, maxAgeMs, { cwd, allowCommands: true, ...options });
  const plan = async () => {
    const { id, revision } = await lineage.artifacts.get("claim/api");
    const dependencies = [{ artifact: id, revision }];
    const artifact = await lineage.artifacts.publish({
      id: "plan",
      kind: "plan",
      payload: revision,
      dependencies,
    });
    return async () => (await lineage.gate({ artifact, ...effect })).code ?? "allowed";
  };
  await sync();
  return { repo, cwd, lineage, sync, plan, gate: await plan() };
}

test("a stale claim stops a plan that depends on it, until both are made anew", async () => {
  const { repo, cwd, lineage, sync, plan, gate } = await synced();
  const command = () => repo.cli(["sync", "--lineage", lineage.name], { env: service.env });
  expect(await command()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("0 new revisions"),
  });
  expect(await gate()).toBe("allowed");
  repo.commit({ auth: "cookie" });
  expect((await command()).code).toBe(1);
  expect(await gate()).toBe("artifact_stale");
  expect((await sync()).published).toBe(0);
  await revalidateClaim("auth", { cwd });
  await revalidateClaim("api", { cwd });
  expect((await sync()).published).toBe(2);
  expect([await gate(), await (await plan())()]).toEqual(["artifact_stale", "allowed"]);
});

test("a claim that cannot be checked denies for now, and nobody replans", async () => {
  const { cwd, sync, gate } = await synced([
    { type: "command_exit_code", command: ["git", "--version"] },
  ]);
  await sync({ allowCommands: false });
  expect(await gate()).toBe("dependency_unverified");
  await revalidateClaim("auth", { cwd });
  await vi.waitFor(async () => expect(await sync().then(gate)).toBe("allowed"), {
    timeout: 60_000,
  });
});

test("verdicts lapse at their maximum age", async () => {
  const { repo, lineage, gate } = await synced();
  await repo.cli(["sync", "--lineage", lineage.name, "--max-age", "1ms"], { env: service.env });
  await vi.waitFor(async () => expect(await gate()).toBe("dependency_unverified"), {
    timeout: 60_000,
  });
});

test("putting the evidence back revives nothing, even if the store never recorded the change", async () => {
  const { repo, lineage, sync, plan } = await synced();
  repo.commit({ auth: "cookie" });
  await sync({ write: false });
  repo.commit({ auth: "jwt" });
  const again = await repo.cli(["sync", "--lineage", lineage.name], { env: service.env });
  expect(again).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("stillholds revalidate auth"),
  });
  expect(await (await plan())()).toBe("artifact_stale");
});

test("an older checkout cannot bring back an older claim", async () => {
  const { repo, cwd, sync, plan } = await synced();
  const old = repo.clone();
  repo.commit({ auth: "cookie" });
  await revalidateClaim("auth", { cwd });
  await revalidateClaim("api", { cwd });
  await sync();
  await sync({ cwd: old.cwd });
  expect(await (await plan())()).toBe("dependency_unverified");
});

test("a claim that is deleted or retired stops the plan", async () => {
  const { repo, cwd, sync, gate } = await synced();
  repo.write({ ".stillholds/claims/api.json": null });
  await sync();
  expect(await gate()).toBe("dependency_unverified");
  await invalidateClaim("auth", { cwd });
  await sync();
  expect(await gate()).toBe("artifact_stale");
});

test("more claims than one batch holds are published, also those born stale", async () => {
  const repo = repository({ a: "1", b: "1" });
  const claims = Array.from({ length: 520 }, (_, index) => ({
    text: `${index}`,
    while: [paths(index ? "a" : "b")],
  }));
  await importClaims(claims, repo);
  repo.commit({ b: "2" });
  const report = await syncLineage(service.freshLineage(), HOUR_MS, repo);
  const statuses = report.claims.map(({ artifact }) => artifact.status).sort();
  expect(statuses).toEqual([...Array(519).fill("fresh"), "stale"]);
});
