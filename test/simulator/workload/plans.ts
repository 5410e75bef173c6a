import { TARGET_URL } from "../world/target.ts";
import { iso, nameOf } from "./client.ts";
import { anyFact, latestReading, mendFact } from "./facts.ts";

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

/** Publishes on what was last read of some facts, now and then on an older reading. */
export async function publishOn(client, lineage, wanted, parents = [], fields = {}) {
  const { random } = client;
  const dependencies = [];
  const facts = [];
  for (const fact of new Map(wanted.map((one) => [`${one.owner}/${one.key}`, one])).values()) {
    const usable = latestReading(client, fact)?.status === "current";
    if (!usable && random.chance(0.8)) await mendFact(client, fact);
    const readings = client.readings.get(`${fact.owner}/${fact.key}`);
    if (!readings) continue;
    const reading = random.chance(0.05) ? random.pick(readings) : readings.at(-1);
    const required = random.chance(0.85);
    dependencies.push({ ...pinOf(client, fact, reading), required });
    if (required) facts.push({ ...fact, version: reading.version });
  }
  for (const parent of parents) {
    const required = random.chance(0.85);
    const { id, revision } = parent.artifact;
    dependencies.push({ artifact: id, revision, required });
    if (required) facts.push(...parent.facts);
  }
  const artifact = {
    id: random.pick(PLAN_IDS.filter((id) => !parents.some((parent) => parent.artifact.id === id))),
    kind: "plan",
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
    { expiresAt: iso(world.scheduler.now + random.between(1000, 15_000)) },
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

export async function carryForward(client) {
  const plan = client.recent(client.plans.filter(({ spent }) => spent));
  if (!plan) return;
  const input = { id: plan.artifact.id, idempotencyKey: client.unique("carry") };
  adopt(client, plan.lineage, await client.call(plan.lineage, "carryForward", input), []);
}

export async function recoverLineage(client) {
  const lineage = client.random.pick([...client.faulted]);
  if (!lineage) return;
  if ((await client.call(lineage, "recover", {})).answer?.done) client.faulted.delete(lineage);
}
