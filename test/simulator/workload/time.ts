import { gate, gateOnce } from "./gates.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
/** Longer than any hold or delay, so that nothing spans two jumps of the clock. */
const PAUSE_MS = 10_000;

/** The calm between two rounds of work. */
export async function rest({ world, random }) {
  if (!world.features.has("days")) return world.scheduler.sleep(PAUSE_MS);
  await world.scheduler.sleep(random.pick([3 * HOUR_MS, 2 * DAY_MS, 9 * DAY_MS, 32 * DAY_MS]));
  if (world.features.has("retention"))
    await world.d1.trim(world.clock.now() - random.pick([1, 7]) * DAY_MS);
}

/** Sets a right clock far wrong, or a wrong one right, at a restart or under the running service. */
export async function jumpClock(client) {
  const { world, random } = client;
  const wrongBy = random.pick([-1, 1]) * random.pick([47 * MINUTE_MS, 400 * DAY_MS + HOUR_MS]);
  if (random.chance(0.5)) world.objects.stopAll();
  world.clock.jump(world.clock.shiftMs === 0 ? wrongBy : -world.clock.shiftMs);
  // What was timed by the old clock must still end.
  const held = client.leases.at(-1);
  await world.scheduler.sleep(random.pick([1, 3000, 10_000]));
  if (held) await gate(client, held);
  await gateOnce(client);
}
