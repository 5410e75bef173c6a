import { KEYS, latestReading, putSource, readFact, writeFact } from "./facts.ts";
import { recoverAttempt } from "./fenced.ts";
import { lookAndRecord } from "./ordinary.ts";
import { ACTION, PLAN_IDS, pinOf, USUAL_EFFECT } from "./plans.ts";

/** Longer than any retry's pause, and than the wait for an attempt's result. */
const REST_MS = 10 * 60_000;
const PAUSE_MS = 5000;
const CALM_SETTINGS = { maxInvalidations: 1000, maxDepth: 1000, expireAfterIdleMs: "never" };

/** Once the faults have stopped: leaves the service alone, then asks how it stands, then uses it. */
export async function windDown(client) {
  const { scheduler, lineages, sources } = client.world;
  const ask = (stage, owner, call, input = {}) => client.call(owner, call, input, { stage });

  // An alarm that was set by a clock far ahead rings that much later, unless a call comes first.
  if (client.world.features.has("clocks"))
    for (const owner of [...lineages, ...sources]) await client.call(owner, "status", {});
  await scheduler.sleep(REST_MS);
  for (const owner of [...lineages, ...sources]) await ask("rested", owner, "status");
  for (const lineage of lineages) {
    const { answer } = await ask("rested", lineage, "listAttempts");
    for (const attempt of answer?.attempts.filter(({ outcome }) => !outcome) ?? []) {
      const held = client.leases.find(({ lease }) => lease.id === attempt.leaseId);
      const settle = attempt.precondition.mechanism === "ordinary" ? lookAndRecord : recoverAttempt;
      await settle(client, { ...held, attempt });
    }
  }

  for (const source of sources) await ask("recovered", source, "listObservations");
  for (const lineage of lineages) {
    await ask("catching up", lineage, "putSettings", CALM_SETTINGS);
    await ask("catching up", lineage, "recover");
    await ask("recovered", lineage, "listAttempts");
    await ask("recovered", lineage, "listObservations");
    for (const id of PLAN_IDS) await ask("recovered", lineage, "listArtifacts", { id });
    await ask("recovered", lineage, "checkIntegrity");
  }

  await scheduler.sleep(PAUSE_MS);
  for (const source of sources) await putSource(client, source);
  const facts = [...lineages, ...sources].map((owner) => ({
    owner,
    key: client.random.pick(KEYS),
  }));
  for (const fact of facts) await readFact(client, fact);
  const lasting = ({ key }) => (key === "perishable" ? { validForMs: 60_000 } : {});
  await Promise.all(facts.map((fact) => writeFact(client, fact, "change", lasting(fact))));
  for (const lineage of lineages) {
    const dependencies = facts
      .filter((fact) => fact.owner === lineage || sources.includes(fact.owner))
      .filter((fact) => latestReading(client, fact))
      .map((fact) => pinOf(client, fact));
    const { answer } = await ask("new work", lineage, "publish", {
      artifact: { id: "last", kind: client.unique("plan"), payload: 0, dependencies },
    });
    const artifact = { id: "last", revision: answer?.artifact.revision ?? 1 };
    const input = { ...ACTION, artifact, effect: USUAL_EFFECT };
    await client.call(lineage, "gateOnce", input, { stage: "new work", artifact });
  }
  await scheduler.sleep(PAUSE_MS);
}
