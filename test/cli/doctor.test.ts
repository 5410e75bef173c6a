import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cli, cliPath, run, tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { github } from "#test/support/senders.ts";
import { sharedService } from "#test/support/service.ts";
import { loseAnswer, refundCase, SERVE, startNetwork } from "#test/support/shop.ts";
import { durableTarget } from "#test/support/targets.ts";
import { shellOn } from "./shell.ts";

const service = sharedService(SERVE);
let target, network;
beforeAll(async () => {
  [target, network] = await Promise.all([durableTarget(), startNetwork()]);
});
afterAll(() => Promise.all([target?.close(), network?.close()]));

const admin = (args) => cli(args, { env: service.env });
const problemsOf = async (...args) =>
  JSON.parse((await admin(["doctor", "--json", ...args])).stdout).problems;

/** Pastes a fix into a shell, with a key that has just the scopes which it names. */
async function paste({ fix, scopes }, cwd = undefined) {
  const { key } = await service.stillholds.keys.create({ name: "on-call", scopes });
  const script = `stillholds() { "$NODE" "$CLI" "$@"; }; ${fix}`;
  const env = { ...service.env, STILLHOLDS_KEY: key, NODE: process.execPath, CLI: cliPath };
  const { code, stderr } = await run("sh", ["-c", script], { env, cwd });
  expect(code, `${fix}: ${stderr}`).toBe(0);
}

async function branch(name, config = {}) {
  const repo = service.stillholds.source(name);
  const { webhookSecret } = await repo.put({ kind: "github", ref: "main", ...config });
  const push = (before, after) =>
    fetch(repo.webhookUrl, {
      method: "POST",
      ...github(webhookSecret, {
        ref: "refs/heads/main",
        before: before.repeat(40),
        after: after.repeat(40),
        forced: false,
        repository: { id: 1, full_name: "acme/app" },
        commits: [{ id: after.repeat(40), added: [], removed: [], modified: ["a.ts"] }],
      }),
    });
  await push("a", "b");
  await repo.read(["paths:docs/**"]);
  return { repo, push };
}

test("doctor names each problem with a command, and is content once those have been pasted", async () => {
  const { lineage } = await shellOn(service);
  const dependencies = [{ artifact: "plan", revision: 1 }];
  await lineage.artifacts.publish({ id: "child", kind: "plan", payload: 1, dependencies });
  await lineage.configure({ maxInvalidations: 1 });

  const unsure = await shellOn(service);
  await unsure.lineage.leases.report((await unsure.gate()).leaseId, "unknown");

  const refund = await refundCase(service, network.connect(await target.newOrder()), "service");
  refund.order.link = loseAnswer;
  await refund.execute(await refund.lease());

  const origin = await startOrigin({ "/terms": { body: "terms" } });
  const page = service.stillholds.source("terms");
  await page.put({ kind: "url", url: `${origin.url}/terms`, predicate: "url_etag" });
  await page.read(["content"]);
  origin.pages["/terms"] = { status: 503 };
  await page.refresh();

  await (await branch("repo")).push("c", "d");
  await lineage.facts.set("policy", { version: "v2", value: 2 });

  const sick = await admin(["doctor"]);
  expect(sick.code).toBe(1);
  expect(sick.stdout).toMatch(
    new RegExp(
      `lineage ${lineage.name}: lineage_faulted.*since.*stillholds recover.*needs +a key with the scope admin`,
      "s",
    ),
  );
  await expect(
    refund.admin.transport.send({ method: "DELETE", path: refund.admin.base }),
  ).rejects.toMatchObject({ code: "attempts_unsettled" });
  const problems = await problemsOf();
  expect(problems.map(({ code }) => code).sort()).toEqual([
    "attempt_indeterminate",
    "check_failing",
    "lineage_faulted",
    "outcome_unknown",
    "webhook_gap",
  ]);

  origin.pages["/terms"] = { body: "terms" };
  for (const problem of problems) {
    expect(Date.parse(problem.since)).toBeGreaterThan(0);
    await paste(problem);
  }
  await origin.close();
  expect(await service.stillholds.operations.doctor()).toMatchObject({ healthy: true });
  expect((await admin(["doctor", "--lineage", lineage.name])).code).toBe(0);
  expect((await admin(["doctor", "--lineage", "mistyped"])).code).toBe(2);
});

test("the fix for a suspect fact vouches for no value, and that for a branch asks git", async () => {
  const policy = service.stillholds.source("policy");
  await policy.put({ kind: "push" });
  await policy.observe({ key: "limit", value: 1, validForMs: 1 });
  const [lapsed] = await problemsOf("--source", "policy");
  await paste(lapsed);
  expect((await policy.status()).suspect).toMatchObject({ key: "limit" });
  await policy.remove();

  const { repo } = await branch("quiet", { maxAgeMs: 1000 });
  await expect.poll(async () => (await repo.status()).suspect).toBeDefined();
  const folder = tempFolder();
  const git = (...args) =>
    run("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: folder });
  await git("init", "-b", "main", "origin");
  await git("-C", "origin", "commit", "--allow-empty", "-m", "First");
  await git("clone", "origin", "clone");
  const [unheard] = await problemsOf("--source", "quiet");
  await paste(unheard, join(folder, "clone"));
  expect((await repo.status()).head).toBe(
    (await git("-C", "clone", "rev-parse", "HEAD")).stdout.trim(),
  );
  await repo.remove();
});

test("a stopped serve is told to start again on its port, and nothing of Cloudflare", async () => {
  const stopped = await startOrigin({});
  await stopped.close();
  const down = await cli(["doctor"], { env: { ...service.env, STILLHOLDS_URL: stopped.url } });
  expect(down.code).toBe(1);
  expect(down.stdout).toContain(
    `stillholds serve --existing --port ${new URL(stopped.url).port}\n`,
  );
  expect(down.stdout).not.toContain("wrangler");
});
