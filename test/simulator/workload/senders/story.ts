import { drawFaults, LONGEST_DELAY_MS, makeTrouble } from "../../world/faults.ts";
import { createTruth } from "../../world/senders/truth.ts";
import { gate, publish, read, replan } from "./agents.ts";
import { githubSender } from "./github.ts";
import { mappedSender } from "./mapped.ts";
import { restore, setUp, takeExport } from "./operator.ts";
import { pushSender } from "./push.ts";
import { POLLING, siteSender } from "./site.ts";

const SENDERS = {
  "push source": pushSender,
  "mapped source": mappedSender,
  "github source": githubSender,
  "url source": siteSender,
};
const RESTORES = ["here", "after a deletion", "elsewhere", "elsewhere"];
const HAPPENINGS = 12;
/** A run must end well before the date of a misdated event comes. */
const LONGEST_RUN_MS = 60_000;
const AGENT_CALLS = 72;

/**
 * One run around one source: the world changes and tells of it badly, while agents plan and ask the
 * gate. Then all is calm, and the source must find its way to the truth. Returns what the checker needs.
 */
export async function sendersStory(client) {
  const { world, random } = client;
  const { scheduler } = world;
  const rate = () => random.pick([0, 0.15, 0.4]);
  world.sources = world.sources.slice(0, 1);
  world.lineages = world.lineages.slice(0, 2);
  const scene = {
    client,
    source: world.sources[0],
    truth: createTruth(world),
    mishaps: { late: random.pick([0.2, 0.6]), twice: rate(), lost: rate() },
    holdMs: random.pick([300, 2000]),
    waives: world.features.has("source waivers"),
    messages: [],
    underWay: [],
    exports: [],
    readings: [],
    plans: [],
  };
  const sender = Object.entries(SENDERS).find(([feature]) => world.features.has(feature))[1](scene);
  scene.sender = sender;
  await setUp(scene);

  // Each run has only some of the odd happenings, and so meets each of them more often.
  const odd = Object.entries(sender.odd).filter(() => random.chance(0.4));
  const where = world.features.has("source restore") && random.pick(RESTORES);
  const restoreAt = where && random.between(6, HAPPENINGS - 2);
  const end = scheduler.now + LONGEST_RUN_MS;
  const longestPauseMs = random.pick([300, 1200]);
  let busy = true;
  let calls = 0;

  async function outside() {
    for (let count = 0; count < HAPPENINGS && scheduler.now < end; count++) {
      if (where && count === 2) await takeExport(scene);
      if (count === restoreAt) {
        world.count(`sender: restore ${where}`);
        await restore(scene, where);
      }
      const [name, happen] = (random.chance(0.35) && random.pick(odd)) || [
        undefined,
        random.pick(sender.usual),
      ];
      if (name) world.count(`sender: ${name}`);
      await happen();
      await scheduler.sleep(random.between(1, longestPauseMs));
      // Agents get their calls in step with the world, however long its happenings take.
      calls = Math.min(calls, 0) - AGENT_CALLS / HAPPENINGS;
    }
    await Promise.all(scene.underWay);
    busy = false;
  }

  async function agent() {
    while (busy) {
      const before = client.operations.length;
      if (calls < 0 || random.chance(0.1))
        await random.pick([replan, replan, gate, gate, gate, read, publish])(scene);
      calls += (client.operations.length - before) / 2;
      await scheduler.sleep(random.between(1, longestPauseMs));
    }
  }

  async function cron() {
    while (busy && sender.polled) {
      await (random.chance(0.5)
        ? client.call(scene.source, "refresh", {})
        : client.call(scene.source, "wake", { delayMs: 0 }));
      await scheduler.sleep(random.between(1, 2 * POLLING.everyMs));
    }
  }

  // The faults of the platform are off in half of the runs, where they would only hide the senders'.
  const faults = drawFaults(random);
  world.faults = random.chance(0.5)
    ? faults
    : Object.fromEntries(Object.keys(faults).map((fault) => [fault, 0]));
  makeTrouble(world);
  await Promise.all([outside(), agent(), agent(), cron()]);
  world.faults = undefined;
  await windDown(scene);
  return { truth: scene.truth.states, kind: sender.config.kind, maxAgeMs: sender.config.maxAgeMs };
}

/** Tries the old plans once more, lets the world have its last word, and plans on that. */
async function windDown(scene) {
  const { client, sender } = scene;
  await client.world.scheduler.sleep(LONGEST_DELAY_MS);
  for (const key of sender.keys) await gate(scene, await publish(scene, await read(scene, key)));
  for (const plan of scene.plans.slice(-4)) await gate(scene, plan);

  await client.world.scheduler.sleep(LONGEST_DELAY_MS);
  await sender.lastWord();
  if (sender.polled) await client.call(scene.source, "refresh", {});
  const notes = { stage: "new work" };
  for (const key of sender.keys) {
    await gate(scene, await publish(scene, await read(scene, key), notes), notes);
  }
  // The oldest plans have had the most happen to them, and the agents seldom go back to them.
  for (const plan of scene.plans.slice(0, 2)) await gate(scene, plan);
}
