import { expect, test } from "vitest";
import { invalidateClaim, revalidateClaim, supersedeClaim } from "#claims/index.ts";
import { Stillholds } from "#client/index.ts";
import { draft, EFFECT, fact, parent, set, staleClaim } from "#test/console/scenes.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService({ args: ["--cron-every", "1d"] });
const WHY = "no longer holds: 2 files changed in auth/** (auth/jwt.ts, auth/keys.ts)";
const SENTENCE = `the claim "Auth uses JWTs" ${WHY}`;

test("a denial and each command give a claim's sentence, and the files that changed", async () => {
  const { run, denial } = await staleClaim(service);
  expect(denial.detail.split(SENTENCE)).toHaveLength(2);
  expect(denial.detail).toContain('it depends on "Auth uses JWTs", which is stale');
  const commands = [["plan"], ["plan", "plan@1"], ["status"], ["status", "plan"], ["graph"]];
  for (const words of [...commands, ["explain", denial.decisionId]]) {
    const { stdout } = await run(...words);
    if (words[0] !== "graph") expect(stdout).toContain(SENTENCE);
    expect(stdout).toContain('claim/api@1 "The API is stateless"');
    expect(stdout).not.toContain("was revoked");
  }
  expect((await run("graph")).stdout).toMatch(/requires +fact claim\/auth@1 "Auth uses JWTs"/);
});

test("a request for approval gives the sentence of a claim that it rests on", async () => {
  const { lineage, run } = await staleClaim(service);
  const artifact = await lineage.artifacts.publish(draft("notes", [parent("claim/docs")]));
  const { id } = await lineage.approvals.ask({ artifact, ...EFFECT });
  expect((await run("approvals", "show", id)).stdout).toContain('"The manual is in English"');
});

test("a sentence reaches neither history nor a key that may not read", async () => {
  const { lineage, plan, denial } = await staleClaim(service);
  const { key } = await service.stillholds.keys.create({ name: "agent", scopes: ["gate"] });
  const blind = new Stillholds({ url: service.url, key }).lineage(lineage.name);
  const answer = await blind.gate({ artifact: plan, ...EFFECT });
  expect(answer.detail).toContain(`the claim auth ${WHY}`);
  const stored = await service.stillholds.operations.explain(denial.decisionId);
  expect(JSON.stringify([answer, stored])).not.toContain("JWTs");
});

test("explain keeps the files after the claim is revalidated, and works once the lineage is gone", async () => {
  const { repo, lineage, run, denial } = await staleClaim(service);
  await revalidateClaim("auth", repo);
  await revalidateClaim("api", repo);
  await run("sync");
  expect((await run("explain", denial.decisionId)).stdout).toContain(SENTENCE);
  expect((await run("plan")).stdout).toMatch(/the claim "[^"]+" has been revalidated since/);
  await lineage.transport.send({ method: "DELETE", path: lineage.base });
  expect((await run("explain", denial.decisionId)).stdout).toContain(`the claim auth ${WHY}`);
});

/** The overview as a key that reaches only this lineage sees it. */
async function overviewOf(repo, lineage) {
  const scope = { name: "on-call", scopes: ["read"], prefixes: [lineage.name] };
  const { key } = await service.stillholds.keys.create(scope);
  await lineage.history().next();
  return (await repo.cli(["overview"], { env: { ...service.env, STILLHOLDS_KEY: key } })).stdout;
}

test("the sentence that a plan rested on is blamed, and not the one that replaced it", async () => {
  const { repo, lineage, plan, run } = await staleClaim(service);
  await revalidateClaim("auth", { ...repo, text: "Auth uses sessions" });
  await run("sync");
  const earlier = await overviewOf(repo, lineage);
  expect(earlier).toContain('1 × the claim "Auth uses JWTs" no longer holds\n');
  const { detail, changed } = await lineage.gate({ artifact: plan, ...EFFECT });
  expect(detail).toContain('it depends on "Auth uses JWTs"');
  const later = await overviewOf(repo, lineage);
  expect(later).toContain('2 × the claim "Auth uses JWTs" has changed\n');
  expect(JSON.stringify([earlier, detail, changed, later])).not.toContain("sessions");
});

test("a claim that was suspect is told as it read then", async () => {
  const { repo, lineage, run } = await staleClaim(service);
  const artifact = await lineage.artifacts.publish(draft("notes", [parent("claim/docs")]));
  await lineage.facts.suspect("claim/docs", "Not checked");
  expect((await lineage.gate({ artifact, ...EFFECT })).code).toBe("dependency_unverified");
  repo.commit({ docs: "2" });
  await revalidateClaim("docs", { ...repo, text: "The manual is in German" });
  await run("sync");
  const overview = await overviewOf(repo, lineage);
  expect(overview).toContain('1 × the claim "The manual is in English" is suspect\n');
  expect(overview).not.toContain("German");
});

test("an invalidated or superseded claim is not work to redo, but a plan on it is", async () => {
  const { repo, lineage, plan, run } = await staleClaim(service);
  const toRedo = async () =>
    (await lineage.reconciliation()).items.map(({ artifact }) => artifact.id);
  expect(await toRedo()).toEqual(["claim/auth", "claim/api", "plan"]);
  await invalidateClaim("api", repo);
  await supersedeClaim("auth", "docs", repo);
  await run("sync");
  expect((await run("sync")).stdout).toContain("0 new revisions");
  expect(await toRedo()).toEqual(["plan"]);
  expect((await lineage.gate({ artifact: plan, ...EFFECT })).code).toBe("artifact_stale");
});

test("a fact that is only named like a claim is worded as a fact", async () => {
  const lineage = service.freshLineage();
  await set(lineage, "claim/4711", "open");
  const artifact = await lineage.artifacts.publish(
    draft("claim/4711", [fact("claim/4711")], { payload: { text: "Pay it" } }),
  );
  await lineage.facts.revoke("claim/4711", "Fraud");
  expect((await lineage.gate({ artifact, ...EFFECT })).detail).toContain(
    '"claim/4711" was revoked',
  );
});
