import { expect, onTestFinished } from "vitest";
import { importClaims } from "#claims/index.ts";
import { startShop } from "#cli/demo/shop.ts";
import { executeFenced, Stillholds } from "#client/index.ts";
import { paths, repository } from "#test/support/repository.ts";

export const EFFECT = { effect: { deploy: 1 }, target: "production", operation: "deploy" };

export const fact = (key, generation = 1) => ({ key, generation });
export const parent = (artifact, revision = 1) => ({ artifact, revision });
export const draft = (id, dependencies, more = {}) => ({
  id,
  kind: "plan",
  payload: id,
  dependencies,
  ...more,
});
export const set = (lineage, key, version) => lineage.facts.set(key, { version, value: version });

/** policy → review → plan ← tests ← code */
export async function release(lineage) {
  await set(lineage, "policy", "v12");
  await set(lineage, "code", "c1");
  const { artifacts } = await lineage.batch({
    artifacts: [
      draft("review", [fact("policy")], { kind: "report", action: "recompute" }),
      draft("tests", [fact("code")], { kind: "report" }),
      draft("plan", [parent("review"), parent("tests")]),
    ],
  });
  return { lineage, plan: artifacts[2] };
}

export async function faulted(lineage) {
  await release(lineage);
  await lineage.configure({ maxInvalidations: 1 });
  await set(lineage, "policy", "v13");
  return lineage;
}

/** A fenced refund that the shop committed, and whose answer was lost. `recover` finds that out. */
export async function lostRefund(service, ...unprotected) {
  const { shop, url, close } = await startShop();
  onTestFinished(close);
  const { name } = service.freshLineage();
  const targets = [{ url, protects: [{ key: "order" }] }];
  await service.stillholds.adapters.put(name, {
    runsIn: "service",
    replay: "deduplicated",
    targets,
  });
  const scopes = ["admin", "authority:shop"];
  const { key } = await service.stillholds.keys.create({ name: "refund-agent", scopes });
  const lineage = new Stillholds({ url: service.url, key }).lineage(name);
  for (const name of ["order", ...unprotected]) await set(lineage, name, "v41");
  await lineage.configure({ maxEvidenceAgeMs: 300_000 });
  shop.dropAnswer = true;
  const { attempt, state, detail } = await executeFenced(lineage, {
    artifact: await lineage.artifacts.publish(
      draft(
        "refund",
        ["order", ...unprotected].map((name) => fact(name)),
        { completeness: "observed" },
      ),
    ),
    effect: { amount: 25 },
    target: url,
    operation: "refund",
    precondition: { adapter: name, token: '"41"' },
    authority: "shop",
    reread: () => ({ token: '"41"', reads: [{ key: "order", version: "v41" }] }),
  });
  expect(state, detail).toBe("indeterminate");
  shop.dropAnswer = false;
  return { lineage, attempt, recover: () => lineage.attempts.recover(attempt) };
}

export const CITIES = ["berlin", "bern", "lyon", "oslo", "paris", "porto"];
export const restockIn = (city) => `plans/2026/q4/europe/${city}/warehouses/weekly-restock`;

/** Six stale plans, a suspect one and one on a source's fact, all behind 69 newer ones. */
export async function buried(service) {
  const lineage = service.freshLineage();
  const source = service.stillholds.source(`rates-${lineage.name}`);
  await source.put({ kind: "push" });
  await source.set("rate", { version: "r1", value: 1 });
  const [{ incarnation }] = await source.read(["rate"]);
  await set(lineage, "policy", "v12");
  await set(lineage, "stock", "s1");
  await lineage.batch({
    artifacts: [
      ...CITIES.map((city) => draft(restockIn(city), [fact("policy")])),
      draft("count", [fact("stock")]),
      draft("quote", [{ source: source.name, incarnation, ...fact("rate") }]),
      ...Array.from({ length: 69 }, (_, n) => draft(`note-${n}`, [])),
    ],
  });
  await set(lineage, "policy", "v13");
  await lineage.facts.suspect("stock", "The scanner is down.");
  return { lineage, source };
}

/** A plan on the synced claim `api`, which depends on `auth`, whose files have changed. */
export async function staleClaim(service) {
  const repo = repository({ "auth/jwt.ts": "1", "auth/keys.ts": "1", api: "1", docs: "1" });
  await importClaims(
    [
      { id: "auth", text: "Auth uses JWTs", while: [paths("auth/**")] },
      { id: "api", text: "The API is stateless", while: [paths("api")], dependsOn: ["auth"] },
      { id: "docs", text: "The manual is in English", while: [paths("docs")] },
    ],
    { cwd: repo.cwd },
  );
  repo.commit();
  const lineage = service.freshLineage();
  const run = (...words) => repo.cli([...words, "--lineage", lineage.name], { env: service.env });
  await run("sync");
  const plan = await lineage.artifacts.publish(draft("plan", [parent("claim/api")]));
  repo.commit({ "auth/jwt.ts": "2", "auth/keys.ts": "2" });
  await run("sync");
  return { repo, lineage, plan, run, denial: await lineage.gate({ artifact: plan, ...EFFECT }) };
}
