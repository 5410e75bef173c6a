import { approve, ask, tryAct } from "./acts.ts";
import { APPROVERS } from "./client.ts";
import { disturbFact, KEYS, latestReading, mendFact, readFact, writeFact } from "./facts.ts";
import { gate, gateOnce, repeatRequest } from "./gates.ts";
import { anyPlan, inspect, publishOn, recoverLineage } from "./plans.ts";

const RECOVERY_TRIES = 8;
const STEP_PAUSE_MS = 300;
/** Under the worst faults, the queries of a restore almost never all get through. So those end. */
const RESTORE_TRIES_UNDER_FAULTS = 100;

/** The lineage goes on working between pages. An export that is cut short is thrown away. */
export async function exportLineage(client, lineage = client.random.pick(client.world.lineages)) {
  const pages = [];
  while (pages.at(-1)?.next !== null) {
    const { answer } = await client.call(lineage, "exportPage", { after: pages.at(-1)?.next });
    if (!answer) return undefined;
    pages.push(answer);
  }
  client.exports.push({ lineage, pages });
  return client.exports.at(-1);
}

/** Does some work after an export, restores it or an older one, and tries that work again. */
export async function restoreLineage(client) {
  const { random, world } = client;
  const plan = anyPlan(client);
  if (!plan || client.isRestoring) return;
  const { lineage } = plan;
  client.isRestoring = true;
  const older = client.exports.filter((one) => one.lineage === lineage);
  const narrow = world.features.has("narrow") && (await narrowPlan(client, lineage));
  // Retention matters only to an export that is days old.
  const old = world.features.has("days") ? random.chance(0.7) && older[0] : undefined;
  const backup =
    old || (random.chance(0.3) && random.pick(older)) || (await exportLineage(client, lineage));
  if (narrow) await breakForAMoment(client, narrow);
  const past = backup && (await workToLose(client, plan));
  const fate = random.pick(["kept", "kept", "lost", "lost", "moved"]);
  if (backup && fate !== "kept") {
    if (random.chance(0.6)) await client.call(lineage, "flush", {});
    world.objects.lose(lineage, { history: fate === "moved" });
  } else if (backup && world.features.has("deletion") && random.chance(0.5)) {
    await client.call(lineage, "remove", {});
  }
  if (backup) {
    const isRaced = backup.pages.length > 1 && random.chance(0.8);
    const race = () => raceRestore(client, plan, past);
    // The steps that replace the lineage start with the last page, and are soon over.
    if (isRaced && random.chance(0.7)) await restore(client, backup, race);
    else await Promise.all([restore(client, backup), isRaced && race()]);
  }
  client.isRestoring = false;
  if (backup) await workAgain(client, plan, past);
  if (backup && narrow) await gateOnce(client, narrow);
}

const SHARED = { owner: "source/s0", key: "b" };

/** Now and then, a plan that needs enough of a source's balance. */
async function narrowPlan(client, lineage) {
  if (!client.random.chance(0.3)) return undefined;
  await writeFact(client, SHARED, "refill");
  return publishOn(client, lineage, [{ ...SHARED, narrowing: { while: "value.balance >= 40" } }]);
}

/** Only history then knows that the plan went stale. */
async function breakForAMoment(client, plan) {
  await writeFact(client, SHARED, "spend");
  await writeFact(client, SHARED, "spend");
  await inspect(client, plan);
  await writeFact(client, SHARED, "refill");
}

/** Deletes a lineage, makes it again under the same name, and tries what was held from before. */
export async function remakeLineage(client) {
  const plan = anyPlan(client);
  if (!plan) return;
  const past = await workToLose(client, plan);
  if (await deleteLineage(client, plan.lineage)) await workAgain(client, plan, past);
}

/** Resolves to whether the lineage is known to have been deleted. */
export async function deleteLineage(client, lineage) {
  if (!(await client.call(lineage, "remove", {})).answer) return false;
  for (const key of KEYS) client.readings.delete(`${lineage}/${key}`);
  for (const other of client.plans) other.spent ||= other.lineage === lineage;
  return true;
}

/** Uses a onceKey and an `Idempotency-Key`, changes a fact, and publishes on the new version. */
async function workToLose(client, plan) {
  const { random } = client;
  const onceKey = client.unique("order");
  await gateOnce(client, plan, { onceKey });
  const idempotencyKey = client.unique("request");
  await gateOnce(client, plan, { idempotencyKey, onceKey: undefined, reads: undefined });
  const request = client.requests.find(({ input }) => input.idempotencyKey === idempotencyKey);
  if (random.chance(0.3) && plan.facts[0]) await disturbFact(client, random.pick(plan.facts));
  const asked = client.world.features.has("approvals") && (await askAnew(client, plan));
  const pinned = plan.facts.find(({ owner }) => owner === plan.lineage);
  const key = pinned && random.chance(0.6) ? pinned.key : random.pick(KEYS);
  const fact = { owner: plan.lineage, key };
  await writeFact(client, fact, "change");
  const later = await publishOn(client, plan.lineage, [fact]);
  return { onceKey, request, asked, fact, reading: latestReading(client, fact), later };
}

/** Asks for approval of an effect that never needed it before, and mostly gets it. */
export async function askAnew(client, plan) {
  const one = { plan, effect: { amount: 500, memo: client.unique("secret-") } };
  await ask(client, one);
  if (client.random.chance(0.7)) await approve(client, one, APPROVERS[1]);
  return one;
}

/** Works in a lineage, and may restart it, while the steps of its restore run. */
async function raceRestore(client, plan, { onceKey, fact }) {
  const { random, world } = client;
  world.objects.slowAlarms(plan.lineage, STEP_PAUSE_MS);
  for (let turn = 0; turn < 3; turn++) {
    await world.scheduler.sleep(random.between(1, STEP_PAUSE_MS));
    if (random.chance(0.2)) world.objects.restart(plan.lineage);
    if (random.chance(0.5)) await gateOnce(client, plan, { onceKey });
    else await writeFact(client, random.pick([fact, ...plan.facts]), "change");
  }
  world.objects.slowAlarms(plan.lineage, 0);
}

/** Sends the pages until the lineage is restored, without history if it has to be. */
async function restore(client, { lineage, pages }, raceLastPage = undefined) {
  const { random, world } = client;
  let tries = 0;
  let raced;
  for (let withoutHistory = false; ; await world.scheduler.sleep(random.between(1, 1000))) {
    if (++tries > RESTORE_TRIES_UNDER_FAULTS) world.faults = undefined;
    let last;
    for (const page of pages) {
      if (page === pages.at(-1)) raced ??= raceLastPage?.();
      last = await client.call(lineage, "restorePage", { page, withoutHistory });
      if (!last.answer) break;
    }
    if (last.answer?.restored) {
      world.objects.reopen(lineage);
      return raced;
    }
    withoutHistory ||= last.refusal?.code === "history_incomplete";
  }
}

export async function workAgain(client, plan, { onceKey, request, asked, fact, reading, later }) {
  const { random, world } = client;
  const { lineage } = plan;
  if (random.chance(0.3)) await gateOnce(client, plan, { onceKey });
  await client.call(lineage, "status", {});
  for (let tries = 0; tries < RECOVERY_TRIES && client.faulted.has(lineage); tries++) {
    await world.scheduler.sleep(random.between(1, 800));
    await recoverLineage(client, lineage);
  }
  if (random.chance(0.3)) await gateOnce(client, plan);
  for (const own of [fact, ...plan.facts.filter(({ owner }) => owner === lineage)]) {
    await readFact(client, own);
    await mendFact(client, own);
  }
  await readFact(client, fact);
  await inspect(client, plan);
  if (request) await repeatRequest(client, request);
  if (asked) await tryAct(client, asked);
  if (random.chance(0.3)) await gate(client);

  // The old reading and the old revision must not be taken for the new ones that follow.
  await writeFact(client, fact, "change");
  if (reading) await publishOn(client, lineage, [{ ...fact, reading }]);
  const next = await publishOn(client, lineage, [fact], [], later && { id: later.artifact.id });
  if (next) await gateOnce(client, next, { onceKey });
  if (next && asked) await tryAct(client, { ...asked, plan: next, leaseId: undefined });
  if (later) await gateOnce(client, later);
}
