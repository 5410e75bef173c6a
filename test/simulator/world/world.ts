import { openDatabase } from "#test/support/storage.ts";
import { featuresOf } from "../features.ts";
import { createClock } from "./clock.ts";
import { createD1 } from "./d1.ts";
import { borrowDatabase } from "./databases.ts";
import { drawClocks } from "./faults.ts";
import { createNetwork } from "./network.ts";
import { createObjects } from "./objects.ts";
import { seededRandom } from "./random.ts";
import { createScheduler } from "./scheduler.ts";
import { createTarget } from "./target.ts";

/** Everything around the service, as one seed makes it. */
export function createWorld(seed) {
  const random = seededRandom(seed);
  const databases = [];
  let tick = 0;
  const names = (kind, most) =>
    Array.from({ length: random.between(1, most) }, (_, index) => `${kind}/${kind[0]}${index}`);
  const world = {
    random,
    features: featuresOf(seed),
    scheduler: createScheduler(),
    lineages: names("lineage", 3),
    sources: names("source", 2),
    clockError: drawClocks(random),
    /** The chance of each fault, or nothing while all is calm. */
    faults: undefined,
    /** What went wrong inside the service that no fault explains. */
    errors: [],
    /** One count orders the calls, the journal and the deeds. */
    nextTick: () => ++tick,
    /** Every event that an object committed, with its true time, whether or not D1 ever got it. */
    journal: [],
    /** What the world did to the service, besides calling it. */
    deeds: [],
    did(what, fields = {}) {
      world.deeds.push({ what, ...fields, tick: ++tick, time: world.scheduler.now });
    },
    counters: {},
    count(name) {
      world.counters[name] = (world.counters[name] ?? 0) + 1;
    },
    strikes(fault, counter = fault) {
      const strikes = world.faults !== undefined && random.chance(world.faults[fault]);
      if (strikes) world.count(`fault: ${counter}`);
      return strikes;
    },
    /** With a `schema`, its tables are there from the start. */
    openDatabase(schema) {
      databases.push(schema ? borrowDatabase(schema) : openDatabase());
      return databases.at(-1);
    },
    close() {
      for (const database of databases) database.close();
    },
  };
  world.clock = createClock(world);
  world.network = createNetwork(world);
  world.d1 = createD1(world);
  world.objects = createObjects(world);
  world.target = createTarget(world);
  return world;
}
