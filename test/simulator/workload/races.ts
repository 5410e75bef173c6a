import { anyFact, awaitSettling, disturbFact, mendFact, remakeSource, writeFact } from "./facts.ts";
import { acquire, gate, gateOnce } from "./gates.ts";
import { anyPlan, carryForward, inspect, publishOn, recoverLineage } from "./plans.ts";

/** Faults at random seldom fall in the few moments that matter to a hold, so these are aimed. */
const AIMED_FAULTS = [
  () => {},
  function loseDeliveries({ world, random }, { lineage }, source) {
    world.network.cut([`${source}>${lineage}`], random.between(100, 7000));
  },
  async function letDeliveryOvertakeHold(client, plan, source) {
    const { world, random } = client;
    world.objects.restart(plan.lineage);
    world.network.holdAnswers(`${plan.lineage}>${source}`, random.between(200, 600));
    inspect(client, plan);
    await world.scheduler.sleep(random.between(20, 80));
  },
];

/** A lease, a change under it, and a gate as soon as that change has settled. */
export async function changeUnderLease(client, plan = anyPlan(client)) {
  const { random } = client;
  const fact = random.pick(plan?.facts ?? []);
  if (!fact) return;
  const held = await acquire(client, plan, { ttlMs: 30_000, onceKey: undefined });
  const isShared = fact.owner.startsWith("source/");
  if (isShared) await random.pick(AIMED_FAULTS)(client, plan, fact.owner);
  if (isShared && random.chance(0.08)) await remakeSource(client, fact.owner);
  else await awaitSettling(client, fact.owner, await disturbFact(client, fact));
  if (random.chance(0.3)) await mendFact(client, fact);
  await (held ? gate(client, held) : gateOnce(client, plan));
  await inspect(client, plan);
  if (random.chance(0.7)) await mendFact(client, fact);
}

/** The same, on a new plan that rests on one fact of a source. */
export async function changeUnderHold(client) {
  const { random, world } = client;
  const fact = { owner: random.pick(world.sources), key: random.pick(["a", "b"]), narrowing: {} };
  const plan = await publishOn(client, random.pick(world.lineages), [fact]);
  if (plan) await changeUnderLease(client, plan);
}

/** The first pin of a fact, whose change is delivered before the lineage has a copy to put it in. */
export async function changeUnderFirstHold(client) {
  const { random, world } = client;
  const lineage = random.pick(world.lineages);
  const fact = { owner: random.pick(world.sources), key: client.unique("k"), narrowing: {} };
  if (!(await writeFact(client, fact, "change"))) return;
  world.network.holdAnswers(`${lineage}>${fact.owner}`, random.between(200, 600));
  const publishing = publishOn(client, lineage, [fact]);
  await world.scheduler.sleep(random.between(40, 100));
  await awaitSettling(client, fact.owner, await writeFact(client, fact, "change"));
  const plan = await publishing;
  if (plan) await gateOnce(client, plan);
}

/** Several gates on one lease and a change under it, all sent at once. */
export async function crowdLease(client) {
  const held = await acquire(client);
  const fact = client.random.pick(held?.plan.facts ?? []);
  if (!fact) return;
  await Promise.all([
    client.random.chance(0.5) && disturbFact(client, fact),
    ...[1, 2, 3].map(() => gate(client, held)),
  ]);
}

/** Two changes, each of which a narrow pin would survive alone. */
export async function driftUnderPin(client) {
  const lineage = client.random.pick(client.world.lineages);
  const narrowing = { while: "value.balance >= pinned.balance - 20" };
  const fact = { ...anyFact(client, lineage), narrowing };
  const plan = await publishOn(client, lineage, [fact]);
  for (let step = 0; plan && step < 2; step++) {
    await awaitSettling(client, fact.owner, await writeFact(client, fact, "spend"));
    await gateOnce(client, plan);
  }
}

/** A decision on a plan, a change under both, the same plan again, and the decision carried onto it. */
export async function carryDecision(client) {
  const { random, world } = client;
  const lineage = random.pick(world.lineages);
  const fact = anyFact(client, lineage);
  const same = { id: "s", payload: 0 };
  const plan = await publishOn(client, lineage, [fact], [], same);
  const fields = { id: "t", action: random.pick(["human", "human", "replan"]) };
  const decision = plan && (await publishOn(client, lineage, [], [plan], fields));
  if (!decision) return;
  await writeFact(client, fact, "change");
  if (random.chance(0.6)) await publishOn(client, lineage, [fact], [], same);
  else await carryForward(client, plan);
  await carryForward(client, decision);
}

/** A lease that an overflow does not touch, presented only once the lineage has recovered. */
export async function overflowBesideLease(client) {
  const lineage = client.random.pick(client.world.lineages);
  const fact = { owner: lineage, key: "b" };
  const plan = await publishOn(client, lineage, [], [], { id: "p" });
  const held = plan && (await acquire(client, plan, { assurance: "declared", ttlMs: 30_000 }));
  if (!held) return;
  // Another agent would present it during the fault, which kills it sooner.
  client.leases = client.leases.filter((other) => other !== held);
  await client.call(lineage, "putSettings", { maxInvalidations: 1 });
  for (const id of ["q", "r"]) await publishOn(client, lineage, [fact], [], { id });
  await writeFact(client, fact, "change");
  await client.call(lineage, "putSettings", { maxInvalidations: 3 });
  await recoverLineage(client);
  await gate(client, held);
}
