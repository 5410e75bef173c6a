import { expect, onTestFinished } from "vitest";
import { startShop } from "#cli/demo/shop.ts";
import { executeFenced, Stillholds } from "#client/index.ts";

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
