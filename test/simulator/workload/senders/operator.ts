import { Refusal } from "#core/problem.ts";
import { objectClient } from "#platform/rpc.ts";
import { CLOCK_ERROR_MS } from "../../world/faults.ts";
import { AGENT, nameOf } from "../client.ts";
import { gate, publish } from "./agents.ts";
import { deliverAndPlan } from "./post.ts";

/** A restore is dated by the service's clock, and a push in whole seconds. */
const PAUSE_MS = 1000 + 2 * CLOCK_ERROR_MS;
const TRIES = 20;

/** An operator's call. It is repeated until it is answered, and no copy of it arrives later. */
async function command({ client }, source, call, input = {}) {
  const enter = (text) => client.world.objects.enter(source, (host) => host.call(text));
  for (let tries = 0; tries < TRIES; tries++) {
    const { answer } = await client.record({ owner: source, call, input }, () =>
      objectClient(() => ({ call: enter }), nameOf(source), AGENT)(call, input),
    );
    if (answer) return answer;
  }
  throw new Refusal("unavailable", `${call} was never answered.`);
}

/** Gives a source its settings and, if it is polled, its first look. */
export async function setUp(scene, source = scene.source) {
  const { config, polled } = scene.sender;
  await command(scene, source, "put", { ...config, holdMs: scene.holdMs });
  for (let tries = 0; polled && tries < TRIES; tries++) {
    const { lastCheck } = (await command(scene, source, "refresh")).source;
    if (lastCheck?.ok || config.kind === "github") return;
  }
}

export async function takeExport(scene) {
  scene.exports.push(await command(scene, scene.source, "export"));
}

/**
 * Restores an export over the source, after deleting it, or in a store that has never heard of it.
 * A source of another name stands for that store: agents and senders go on there with what they have.
 */
export async function restore(scene, where) {
  const { random, world } = scene.client;
  await world.scheduler.sleep(PAUSE_MS);
  const source = where === "elsewhere" ? `source/${scene.client.unique("copy")}` : scene.source;
  if (where === "after a deletion") await command(scene, source, "remove");
  await command(scene, source, "restore", { page: random.pick(scene.exports) });
  await setUp(scene, source);
  scene.source = source;
  world.sources = [source];

  // The restore is then tried with what it could most easily get wrong: old messages and old readings.
  const readings = new Map(scene.readings.map((one) => [`${one.key}@${one.generation}`, one]));
  for (let count = 0; count < 2 && scene.messages.length > 0; count++) {
    await deliverAndPlan(scene, random.pick(scene.messages));
  }
  const [{ key } = {}] = readings.values();
  for (const reading of [...readings.values()].filter((one) => one.key === key).slice(1, 3)) {
    await scene.sender.news?.(key);
    await gate(scene, await publish(scene, reading));
  }
}
