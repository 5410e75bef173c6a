import { askAnew, workAgain } from "./backups.ts";
import { KEYS, latestReading, writeFact } from "./facts.ts";
import { acquire, decide, gate, gateOnce, termsFor } from "./gates.ts";
import { publishOn } from "./plans.ts";

const MOST_LINEAGES = 6;

/** Gives one order a lineage that expires, leaves it for a while, and tries what was held from before. */
export async function expireOrder(client) {
  const { random, world } = client;
  if (world.lineages.length >= MOST_LINEAGES) return;
  const lineage = `lineage/${client.unique("lorder")}`;
  const expireAfterIdleMs = random.pick([1000, 2500, 6000]);
  const fact = { owner: lineage, key: random.pick(KEYS) };
  const policy = { owner: random.pick(world.sources), key: random.pick(KEYS) };
  await writeFact(client, fact, "change");
  const plan = await publishOn(client, lineage, [fact, policy]);
  const past = plan && (await useOnce(client, plan, fact));
  // Mostly the other agents leave it alone, or it would never be idle.
  if (plan) plan.spent ||= random.chance(0.8);
  await client.call(lineage, "putSettings", { expireAfterIdleMs });
  await world.scheduler.sleep(expireAfterIdleMs * random.pick([0.5, 1, 3, 3]) + 1000);
  world.lineages.push(lineage);
  if (!past) return;
  if (past.held) await gate(client, past.held);
  await workAgain(client, plan, past);
}

/** Uses a onceKey and an `Idempotency-Key`, and now and then leaves something for expiry to wait for. */
async function useOnce(client, plan, fact) {
  const { random, world } = client;
  const [onceKey, idempotencyKey] = [client.unique("order"), client.unique("request")];
  const input = { ...termsFor(client, plan), onceKey, idempotencyKey };
  const answer = await decide(client, plan, "gateOnce", input, { reportsItself: true });
  if (answer?.allowed && random.chance(0.85)) {
    const outcome = random.pick(["done", "done", "done", "unknown"]);
    await client.call(plan.lineage, "reportOutcome", { leaseId: answer.leaseId, outcome });
  }
  if (random.chance(0.1)) await gateOnce(client, plan);
  return {
    onceKey,
    fact,
    request: answer?.allowed && { plan, input },
    held: random.chance(0.25) && (await acquire(client, plan)),
    asked: world.features.has("approvals") && random.chance(0.4) && (await askAnew(client, plan)),
    reading: latestReading(client, fact),
    later: plan,
  };
}
