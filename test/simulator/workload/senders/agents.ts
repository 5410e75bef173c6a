import { nameOf } from "../client.ts";

const EFFECT = { effect: { amount: 10 }, target: "shop", operation: "refund" };
const WAIVER_MS = 60_000;

export async function read(
  scene,
  key = scene.client.random.pick(scene.sender.keys),
  at = undefined,
) {
  const { input, saw } = scene.sender.reading(key, at);
  const call = await scene.client.call(scene.source, "read", input);
  const [observation] = call.answer?.observations ?? [];
  if (!observation) return undefined;
  const { generation, status } = observation;
  const reading = { key, generation, status, ...saw(observation), read: call.start };
  scene.readings.push(reading);
  return reading;
}

/** Publishes a plan on a reading, which may be an old one. The pin names no incarnation. */
export async function publish(scene, reading = scene.client.recent(scene.readings), notes = {}) {
  if (!reading) return undefined;
  const { client, source } = scene;
  const lineage = client.random.pick(client.world.lineages);
  const id = client.unique("plan");
  const dependencies = [
    { source: nameOf(source), key: reading.key, generation: reading.generation },
  ];
  const artifact = { id, kind: "plan", payload: 0, dependencies };
  if (!(await client.call(lineage, "publish", { artifact }, notes)).answer) return undefined;
  const plan = { lineage, source, artifact: { id, revision: 1 }, reading };
  scene.plans.push(plan);
  return plan;
}

/** Asks the gate. If a suspect fact is in the way, an admin now and then waives it. */
export async function gate(scene, plan = scene.client.recent(scene.plans), notes = {}) {
  if (plan?.source !== scene.source) return;
  const { client } = scene;
  const { lineage, source, artifact, reading } = plan;
  const ask = () =>
    client.call(lineage, "gateOnce", { artifact, ...EFFECT }, { source, reading, ...notes });
  const { answer } = await ask();
  if (answer?.code === "artifact_stale")
    scene.plans = scene.plans.filter((other) => other !== plan);
  if (answer?.code !== "dependency_unverified" || !scene.waives || notes.stage) return;
  const waiver = {
    source: nameOf(source),
    key: reading.key,
    forMs: WAIVER_MS,
    reason: "It is down.",
  };
  if ((await client.call(lineage, "waive", waiver)).answer) await ask();
}

/** Plans on a new reading: of any key, or of what one message was about. */
export async function replan(scene, { key, at } = {}) {
  const reading = await read(scene, key, at);
  if (reading) await gate(scene, await publish(scene, reading));
}
