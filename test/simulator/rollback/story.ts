import { ACTION, USUAL_EFFECT } from "../workload/plans.ts";
import { drawFaults, makeTrouble } from "../world/faults.ts";

const ROUNDS = 3;
/** Enough to outlast a few late alarms. */
const TRIES = 150;
const KEYS = ["a", "b"];

/** While D1 does not answer, a store that was put back is not noticed. So no message is lost. */
const RELIABLE_LINKS = { delay: 0, drop: 0, repeat: 0, d1Failure: 0, outage: 0 };

/** One lineage, whose store is put back to an older copy, or lost, with nobody told. */
export async function rollbackStory(client) {
  const { world, random } = client;
  const [lineage] = world.lineages;
  const call = (name, input, notes) => client.call(lineage, name, input, notes);
  const pause = () => world.scheduler.sleep(random.between(1, 700));
  /** The gates that were sent, each of which an agent may send again. */
  const gates = [];
  const copies = [undefined];

  async function observe(key) {
    const old = (await call("getObservation", { key })).answer?.observation;
    const version = client.unique("v");
    const input = { key, version, value: version, expectedGeneration: old?.generation };
    return (await call("observe", input)).answer?.observation;
  }

  async function plan() {
    const key = random.pick(KEYS);
    const read = await observe(key);
    const dependencies = [{ key, generation: read?.generation ?? 1 }];
    const draft = { id: random.pick(["p", "q"]), kind: "plan", payload: 0, dependencies };
    const artifact = read && (await call("publish", { artifact: draft })).answer?.artifact;
    if (!artifact) return undefined;
    const terms = { ...ACTION, artifact: { id: artifact.id, revision: artifact.revision } };
    return { terms: { ...terms, effect: USUAL_EFFECT }, restsOn: { key, version: read.version } };
  }

  async function work() {
    const { terms, restsOn } = (await plan()) ?? {};
    if (!terms) return;
    const lease = (await call("acquire", { ...terms, ttlMs: 60_000 })).answer?.lease;
    const onceKey = client.unique("order");
    const mine = [
      () => call("gateOnce", terms, { restsOn }),
      () => call("gateOnce", { ...terms, onceKey }, { restsOn }),
      ...(lease
        ? [() => call("gate", { leaseId: lease.id, effect: USUAL_EFFECT }, { restsOn })]
        : []),
    ];
    gates.push(...mine);
    for (const gate of mine) {
      if (random.chance(0.3)) copies.push(world.objects.copyStore(lineage));
      await gate();
    }
    if (random.chance(0.5)) await observe(restsOn.key);
  }

  /** An agent starts its job again, and sends its gate without waiting for the answer to its plan. */
  function startOver() {
    const key = client.unique("k");
    const id = client.unique("again");
    const used = client.operations.filter(({ input, answer }) => input.onceKey && answer?.allowed);
    const batch = {
      observations: [{ key, version: "v", value: 0 }],
      artifacts: [{ id, kind: "plan", payload: 0, dependencies: [{ key, generation: 1 }] }],
    };
    const terms = { ...ACTION, artifact: { id, revision: 1 }, effect: USUAL_EFFECT };
    const onceKey = random.pick(used)?.input.onceKey;
    return Promise.all([call("batch", { batch }), call("gateOnce", { ...terms, onceKey })]);
  }

  const tryAgain = () => random.pick(gates)?.();
  const crowd = () =>
    Promise.all([1, 2, 3].map(() => random.pick([tryAgain, tryAgain, startOver, work])()));

  async function until(name, isDone) {
    for (let tries = 0; tries < TRIES; tries++, await pause()) {
      if (isDone(await call(name, {}))) return;
    }
    throw new Error(`${name} did not end.`);
  }

  for (let round = 0; round < ROUNDS; round++) {
    world.faults = { ...drawFaults(random), ...RELIABLE_LINKS };
    makeTrouble(world);
    for (let count = random.between(1, 3); count > 0; count--) await work();
    await pause();
    // Events that have not reached D1 cannot be read back.
    await until("flush", ({ answer }) => answer?.pending === 0);
    world.objects.putBack(lineage, random.pick(copies));
    await crowd();
    world.faults = undefined;
    await pause();
    await observe(random.pick(KEYS));
    await until("recover", ({ answer }) => answer?.done);
    await crowd();
    for (const gate of gates.slice(-9)) await gate();
  }
  await call("gateOnce", (await plan()).terms, { stage: "new work" });
}
