import { CONFINED, nameOf } from "./client.ts";
import { anyFact, latestReading, mendFact, writeFact } from "./facts.ts";
import { acquire, gate, gateOnce } from "./gates.ts";
import { publishOn } from "./plans.ts";
import { contentOf, newVersion } from "./values.ts";

/** What may come between a waiver and the gate. All but the first end the waiver. */
const INTERLUDES = [
  ...Array(3).fill(() => {}),
  (client, plan, _, ref) => client.call(plan.lineage, "endWaiver", ref),
  (client) => client.world.scheduler.sleep(client.random.between(1000, 4000)),
  async function readAndDoubtAgain(client, _, fact) {
    await mendFact(client, fact);
    await writeFact(client, fact, "suspect");
  },
  refuseChange,
  refuseChange,
];

/** The service hears of a new version, and refuses it, alone or in a batch, for the generation that is expected. */
function refuseChange(client, _, fact) {
  const expectedGeneration = (latestReading(client, fact)?.generation ?? 0) + 100;
  if (fact.owner.startsWith("source/") || client.random.chance(0.5))
    return writeFact(client, fact, "change", { expectedGeneration });
  const input = { key: fact.key, ...contentOf(client, newVersion(client)), expectedGeneration };
  return client.persist({ owner: fact.owner, call: "batch", input }, () =>
    client.rpc(fact.owner)("batch", { batch: { observations: [input] } }),
  );
}

/** One of a plan's facts cannot be checked, an admin waives it, and the plan goes to the gate. */
export async function waiveAndGate(client) {
  const { random } = client;
  const lineage = random.pick(client.world.lineages);
  const plan = await publishOn(client, lineage, [anyFact(client, lineage)]);
  const fact = random.pick(plan?.facts ?? []);
  if (!fact) return;
  const assurance = random.pick(["declared", "observed"]);
  const held = random.chance(0.4) && (await acquire(client, plan, { assurance, ttlMs: 30_000 }));
  await writeFact(client, fact, "suspect");
  if (random.chance(0.2)) await refuseChange(client, plan, fact);

  const source = fact.owner === plan.lineage ? undefined : nameOf(fact.owner);
  const ref = { source, key: fact.key };
  const waiver = { ...ref, forMs: random.pick([1000, 60_000]), reason: "It cannot be reached." };
  const caller = random.chance(0.25) ? CONFINED : undefined;
  await client.call(plan.lineage, "waive", waiver, { caller });
  await random.pick(INTERLUDES)(client, plan, fact, ref);
  await (held ? gate(client, held) : gateOnce(client, plan, { onceKey: undefined }));
  if (random.chance(0.3)) await client.call(lineage, "endWaiver", ref);
  if (random.chance(0.7)) await mendFact(client, fact);
}
