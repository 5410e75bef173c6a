import { HOLD_MARGIN_MS } from "#core/hold.ts";

/** No message, and no repeat of one, arrives later than this after it was sent. */
export const LONGEST_DELAY_MS = 8000;
/** How far any clock may be from true time, so that two are at most the margin apart. */
export const CLOCK_ERROR_MS = HOLD_MARGIN_MS / 2;

/** Each kind is off in some runs, since many faults at once hide what one alone would show. */
export function drawFaults(random) {
  const rate = (...rates) => random.pick([0, ...rates]);
  return {
    delay: rate(0.03, 0.15),
    drop: rate(0.02, 0.08),
    repeat: rate(0.03, 0.15),
    lateAlarm: rate(0.3),
    repeatedAlarm: rate(0.2),
    d1Failure: rate(0.1, 0.4),
    badTargetAnswer: rate(0.2, 0.5),
    // These are chances for each quarter of a second.
    restart: rate(0.03, 0.2),
    outage: rate(0.03, 0.1),
  };
}

/**
 * Gives each new instance of an object its clock's error. Clocks that jump at a restart get half
 * the range, which keeps the drift between two of them during one hold within the margin.
 */
export function drawClocks(random) {
  const within = (most) => random.pick([-most, most, random.between(-most, most)]);
  return random.pick([
    () => 0,
    (before) => before ?? within(CLOCK_ERROR_MS),
    () => within(CLOCK_ERROR_MS / 2),
  ]);
}

const TURN_MS = 250;
const LONGEST_OUTAGE_MS = 12_000;

/** Restarts objects and cuts links until the faults stop. */
export async function makeTrouble(world) {
  const { random, lineages, sources } = world;
  while (world.faults) {
    if (world.features.has("databases") && random.chance(0.1)) world.d1.rebind();
    if (world.strikes("restart")) world.objects.restart(random.pick([...lineages, ...sources]));
    if (world.strikes("outage")) {
      const [lineage, source] = [random.pick(lineages), random.pick(sources)];
      const links = random.pick([
        [`${source}>${lineage}`],
        [`${lineage}>${source}`],
        [`${source}>${lineage}`, `${lineage}>${source}`],
        [...lineages, ...sources].map((id) => `${id}>d1`),
        ["gateway>target"],
      ]);
      world.network.cut(links, random.between(TURN_MS, LONGEST_OUTAGE_MS));
    }
    await world.scheduler.sleep(random.between(1, 2 * TURN_MS));
  }
}
