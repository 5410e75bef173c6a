import { bareKey } from "../checker/uses.ts";
import { iso, nameOf } from "./client.ts";
import { latestReading } from "./facts.ts";
import { ACTION, anyPlan, USUAL_EFFECT } from "./plans.ts";
import { newVersion } from "./values.ts";

export function termsFor({ random }, plan) {
  return {
    ...ACTION,
    artifact: plan.artifact,
    effect: random.chance(0.8) ? USUAL_EFFECT : { amount: random.between(11, 99) },
    ttlMs: random.pick([1000, 8000, 30_000, 30_000]),
    onceKey: random.chance(0.3) ? `order-${random.between(1, 3)}` : undefined,
  };
}

export function evidenceFor({ world }, lease) {
  const { id: leaseId, closureDigest, effectDigest, target, operation, issuedAt } = lease;
  const observedAt = iso(Math.max(world.clock.now(), Date.parse(issuedAt)));
  return { authority: "shop", observedAt, leaseId, closureDigest, effectDigest, target, operation };
}

/** Now and then, a version or a value that an agent saw of one of the plan's facts, or has just found. */
function readsFor(client, plan) {
  const { random, world } = client;
  const narrow = world.features.has("narrow");
  const fact = random.chance(narrow ? 0.35 : 0.15) && random.pick(plan.facts);
  const seen = fact && latestReading(client, fact)?.version;
  if (!seen) return undefined;
  const version = random.pick([seen, seen, fact.version, newVersion(client, seen)]);
  const read = narrow && random.chance(0.6) ? { value: client.values.get(version) } : { version };
  const source = fact.owner.startsWith("source/") ? nameOf(fact.owner) : undefined;
  return [{ source, key: fact.key, ...read }];
}

/** An `Idempotency-Key` in either of its forms. */
const spelt = ({ random }, key) => (random.chance(0.5) ? `"${bareKey(key)}"` : bareKey(key));

const callIdFor = (client) => (client.random.chance(0.55) ? client.unique("call") : undefined);

export async function decide(client, plan, call, input, notes = {}) {
  const { lineage, artifact } = plan;
  const { caller } = notes;
  const { answer, refusal } = await client.call(lineage, call, input, { artifact, ...notes });
  if ((answer ?? refusal).code?.startsWith("artifact_")) plan.spent = true;
  if (answer?.allowed && !notes.reportsItself && call !== "validate" && client.random.chance(0.3)) {
    const outcome = client.random.pick(["done", "failed_no_effect", "unknown"]);
    await client.call(lineage, "reportOutcome", { leaseId: answer.leaseId, outcome }, { caller });
  }
  return answer;
}

export async function gateOnce(client, plan = anyPlan(client), fields = {}) {
  if (!plan) return undefined;
  const idempotencyKey = client.random.chance(0.4)
    ? spelt(client, client.unique("request"))
    : undefined;
  const reads = readsFor(client, plan);
  const input = { ...termsFor(client, plan), reads, idempotencyKey, ...fields };
  const answer = await decide(client, plan, "gateOnce", { ...input, callId: callIdFor(client) });
  if (answer?.allowed && input.idempotencyKey) client.requests.push({ plan, input });
  return answer;
}

/** Sends a request that was allowed once more, under either form of its `Idempotency-Key`. */
export async function repeatRequest(client, request = client.random.pick(client.requests)) {
  if (!request) return;
  const idempotencyKey = spelt(client, request.input.idempotencyKey);
  await decide(client, request.plan, "gateOnce", { ...request.input, idempotencyKey });
}

export async function acquire(client, plan = anyPlan(client), fields = {}) {
  if (!plan) return undefined;
  const assurance = client.random.pick(["declared", "declared", "observed", "revalidated"]);
  const idempotencyKey = client.unique("lease");
  const input = { ...termsFor(client, plan), assurance, idempotencyKey, ...fields };
  const answer = await decide(client, plan, "acquire", input);
  if (!answer?.lease) return undefined;
  const held = { plan, lease: answer.lease, effect: input.effect };
  client.leases.push(held);
  return held;
}

/** Leases are shared, so agents race for them. */
export async function gate(client, held = client.recent(client.leases)) {
  if (!held) return;
  const { random } = client;
  const { plan, lease, effect } = held;
  const input = {
    leaseId: lease.id,
    effect: random.chance(0.95) ? effect : { amount: 1000 },
    reads: readsFor(client, plan),
  };
  if (lease.assurance !== "declared" && random.chance(0.7)) {
    const old = random.chance(0.2) && { observedAt: iso(Date.parse(lease.issuedAt) - 1) };
    input.evidence = { ...evidenceFor(client, lease), ...old };
  }
  const notes = { leasedEffect: effect };
  if (random.chance(0.15)) await decide(client, plan, "validate", input, notes);
  else {
    const idempotencyKey = random.chance(0.6) ? spelt(client, client.unique("use")) : undefined;
    await decide(
      client,
      plan,
      "gate",
      { ...input, callId: callIdFor(client), idempotencyKey },
      notes,
    );
  }
}

export async function revokeLease(client) {
  const held = client.recent(client.leases);
  if (held) await client.call(held.plan.lineage, "revokeLease", { leaseId: held.lease.id });
}

/** Ends all of a lineage's leases, while one of them is on its way to the gate and another is not yet. */
export async function revokeLeases(client) {
  const first = await acquire(client);
  if (!first) return;
  const second = await acquire(client, first.plan);
  await Promise.all([client.call(first.plan.lineage, "revokeLeases", {}), gate(client, second)]);
  await gate(client, first);
}
