import { Refusal } from "#core/problem.ts";
import { within } from "#platform/deadline.ts";
import { LONGEST_DELAY_MS } from "../../world/faults.ts";
import { answerIn, post } from "../../world/senders/courier.ts";
import { replan } from "./agents.ts";

const TIMEOUT_MS = 6000;
const LATEST_MS = 6000;

/** How far ahead a misdated event is. A run is over long before that time comes. */
export const AHEAD_MS = 4 * 60_000;

/** Delivers a message, with a sender's usual retries. It `tells` of one happening. */
export function deliver(scene, message) {
  const { client, source } = scene;
  const { tells } = message;
  return client.persist(
    { owner: source, call: "webhook", input: message.body, tells },
    async () => {
      const lost = () => Promise.reject(new Refusal("unavailable", "The webhook got no answer."));
      return answerIn(await within(TIMEOUT_MS, post(client.world, source, message)).catch(lost));
    },
  );
}

/** Sends a message in the background, as real senders do: late, twice or never. */
export function dispatch(scene, message) {
  const { random, world } = scene.client;
  scene.messages.push(message);
  const strikes = (mishap) => {
    const does = world.faults !== undefined && random.chance(scene.mishaps[mishap]);
    if (does) world.count(`sender: ${mishap}`);
    return does;
  };
  if (strikes("lost")) return;
  const delays = [strikes("late") ? random.between(1, LATEST_MS) : 0];
  if (strikes("twice")) delays.push(random.between(1, LATEST_MS));
  for (const ms of delays)
    scene.underWay.push(world.scheduler.sleep(ms).then(() => deliver(scene, message)));
}

/** Delivers a message out of its turn, and has an agent plan on what it is about straight away. */
export async function deliverAndPlan(scene, message) {
  await deliver(scene, message);
  await replan(scene, message);
}

/** Sends one of the earlier messages again. */
export function redeliver(scene) {
  const message = scene.client.random.pick(scene.messages.slice(-6));
  if (message) scene.underWay.push(deliver(scene, message));
}

/** Waits until a call has either arrived or can no longer arrive. */
export async function arrived({ client }, { answer }) {
  if (!answer) await client.world.scheduler.sleep(LONGEST_DELAY_MS);
  return answer;
}
