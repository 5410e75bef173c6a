import { TARGET_URL } from "../world/target.ts";
import { CONFINED, iso, nameOf } from "./client.ts";
import { anyFact, latestReading, mendFact } from "./facts.ts";
import { NARROWINGS } from "./values.ts";

export const PLAN_IDS = ["p", "q", "r", "s", "t"];
export const ACTION = { target: TARGET_URL, operation: "refund" };
export const USUAL_EFFECT = { amount: 10 };

/** A plan that no agent knows to be finished, now and then any plan. */
export function anyPlan(client, lineage) {
  const plans = client.plans.filter((plan) => plan.lineage === (lineage ?? plan.lineage));
  return client.recent(client.random.chance(0.9) ? plans.filter((plan) => !plan.spent) : plans);
}

export function pinOf(client, fact, reading = latestReading(client, fact)) {
  const pin = { key: fact.key, generation: reading.generation };
  if (!fact.owner.startsWith("source/")) return pin;
  const incarnation = client.random.chance(0.5) ? reading.incarnation : undefined;
  return { ...pin, source: nameOf(fact.owner), incarnation };
}

function adopt(client, lineage, { answer }, facts) {
  if (!answer) return undefined;
  const { id, revision, status } = answer.artifact;
  const plan = { lineage, artifact: { id, revision }, facts, spent: status === "stale" };
  client.plans.push(plan);
  return plan;
}

/**
 * Publishes on what was last read of some facts, now and then on an older reading. A fact may bring
 * the `reading` and the `narrowing` to use.
 */
export async function publishOn(client, lineage, wanted, parents = [], fields = {}) {
  const { random } = client;
  const dependencies = [];
  const facts = [];
  for (const fact of new Map(wanted.map((one) => [`${one.owner}/${one.key}`, one])).values()) {
    const usable = latestReading(client, fact)?.status === "current";
    if (!usable && !fact.reading && random.chance(0.8)) await mendFact(client, fact);
    const readings = client.readings.get(`${fact.owner}/${fact.key}`);
    if (!readings) continue;
    const isNarrow = client.world.features.has("narrow") && random.chance(0.7);
    const { owner, key, narrowing = isNarrow ? random.pick(NARROWINGS) : {} } = fact;
    const isOld = random.chance(isNarrow ? 0.15 : 0.05);
    const reading = fact.reading ?? (isOld ? client.recent(readings) : readings.at(-1));
    const required = random.chance(0.85);
    dependencies.push({ ...pinOf(client, fact, reading), ...narrowing, required });
    if (required) facts.push({ owner, key, version: reading.version });
  }
  for (const parent of parents) {
    const required = random.chance(0.85);
    const { id, revision } = parent.artifact;
    dependencies.push({ artifact: id, revision, required });
    if (required) facts.push(...parent.facts);
  }
  const artifact = {
    id: random.pick(PLAN_IDS.filter((id) => !parents.some((parent) => parent.artifact.id === id))),
    // By this the checker finds what was sent for a revision, even if the answer was lost.
    kind: client.unique("plan"),
    payload: random.between(0, 1),
    completeness: "observed",
    dependencies,
    ...fields,
  };
  const idempotencyKey = random.chance(0.7) ? client.unique("publish") : undefined;
  const operation = await client.call(lineage, "publish", { artifact, idempotencyKey });
  return adopt(client, lineage, operation, facts);
}

export function publish(client) {
  const { random, world } = client;
  const lineage = random.pick(world.lineages);
  const some = (most, make) => Array.from({ length: random.between(0, most) }, make);
  const parents = some(2, () => anyPlan(client, lineage)).filter(Boolean);
  const facts = some(2, () => anyFact(client, lineage));
  if (parents.length === 0) facts.push(anyFact(client, lineage));
  const fields = random.pick([
    { completeness: random.pick(["declared", "declared", "unknown"]) },
    { effects: [{ ...ACTION, effect: USUAL_EFFECT }] },
    { expiresAt: iso(world.clock.now() + random.between(1000, 15_000)) },
    { action: "human" },
    ...Array(6).fill({}),
  ]);
  return publishOn(client, lineage, facts, parents, fields);
}

export async function inspect(client, plan = client.random.pick(client.plans)) {
  if (!plan) return;
  const { answer } = await client.call(plan.lineage, "getArtifact", plan.artifact);
  plan.spent ||= answer?.artifact.status === "stale";
}

export async function retire(client) {
  const plan = anyPlan(client);
  if (!plan) return;
  await client.call(plan.lineage, "retire", plan.artifact);
  plan.spent = client.random.chance(0.7);
}

const spentPlan = (client) => client.recent(client.plans.filter(({ spent }) => spent));

export async function carryForward(client, plan = spentPlan(client)) {
  if (!plan) return undefined;
  const caller = client.random.chance(0.4) ? CONFINED : undefined;
  const input = { id: plan.artifact.id, idempotencyKey: client.unique("carry") };
  const operation = await client.call(plan.lineage, "carryForward", input, { caller });
  return adopt(client, plan.lineage, operation, []);
}

export async function recoverLineage(client, lineage = client.random.pick([...client.faulted])) {
  if (!lineage) return;
  const { answer, refusal } = await client.call(lineage, "recover", {});
  if (answer?.done || refusal?.code === "lineage_not_found") client.faulted.delete(lineage);
}
