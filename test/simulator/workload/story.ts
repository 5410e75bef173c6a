import { drawFaults, makeTrouble } from "../world/faults.ts";
import { act, tryAct } from "./acts.ts";
import { exportLineage, remakeLineage, restoreLineage } from "./backups.ts";
import { expireOrder } from "./expiry.ts";
import { disturbFact, mendFact, putSource, remakeSource } from "./facts.ts";
import { recoverAttempt, runFenced } from "./fenced.ts";
import { acquire, gate, gateOnce, repeatRequest, revokeLease, revokeLeases } from "./gates.ts";
import { runOrdinary } from "./ordinary.ts";
import { carryForward, inspect, publish, recoverLineage, retire } from "./plans.ts";
import {
  carryDecision,
  changeUnderFirstHold,
  changeUnderHold,
  changeUnderLease,
  crowdLease,
  driftUnderPin,
  overflowBesideLease,
} from "./races.ts";
import { changeRules } from "./rules.ts";
import { jumpClock, rest } from "./time.ts";
import { waiveAndGate } from "./waivers.ts";
import { windDown } from "./wind-down.ts";

const AGENTS = 4;
/** Calls made under faults in one run, at the least. */
const OPERATIONS = 90;
/** Into how many rounds they are split, if time is to pass or the clock to jump. */
const ROUNDS = 3;

/** Each step, how often it is taken, and the feature that a seed must have for it. */
const WEIGHTS = [
  [publish, 8],
  [mendFact, 4],
  [disturbFact, 2],
  [changeUnderLease, 5],
  [acquire, 4],
  [gate, 7],
  [gateOnce, 5],
  [runFenced, 4, "fenced"],
  [recoverAttempt, 3, "fenced"],
  [runOrdinary, 7, "ordinary"],
  [recoverAttempt, 2, "ordinary"],
  [recoverLineage, 3],
  [carryForward, 2],
  [inspect, 1],
  [retire, 1],
  [revokeLease, 1],
  [overflowBesideLease, 0.3],
  [remakeSource, 0.3],
  [carryDecision, 1],
  [repeatRequest, 0.5],
  [changeUnderHold, 35, "holds"],
  [changeUnderFirstHold, 15, "holds"],
  [driftUnderPin, 2, "narrow"],
  [waiveAndGate, 7, "waivers"],
  [exportLineage, 1, "restores"],
  [restoreLineage, 5, "restores"],
  [remakeLineage, 2, "deletion"],
  [expireOrder, 5, "expiry"],
  [act, 9, "approvals"],
  [act, 9, "rules"],
  [act, 5, "retries"],
  [tryAct, 2, "approvals"],
  [changeRules, 1, "rules"],
  [revokeLeases, 3, "revocations"],
  [crowdLease, 5, "together"],
];

/** One run: agents at work under faults, then calm. */
export async function story(client) {
  const { world, random } = client;
  for (const source of world.sources) await putSource(client, source);
  // The others come into being under faults, with their first write.
  for (const lineage of world.lineages.filter(() => random.chance(0.35))) {
    const bound = random.pick([{ maxInvalidations: random.between(1, 3) }, { maxDepth: 1 }]);
    await client.call(lineage, "putSettings", bound);
  }

  if (world.features.has("rules")) changeRules(client);

  // Each run leans towards other steps, and has its own pace.
  const drawn = WEIGHTS.filter(([, , feature]) => !feature || world.features.has(feature));
  const steps = drawn.flatMap(([step, weight]) =>
    Array(Math.round(weight * random.pick([1, 2, 2, 6]))).fill(step),
  );
  const longestPauseMs = random.pick([20, 300, 1500]);
  const faults = drawFaults(random);
  const rounds = world.features.has("days") || world.features.has("clocks") ? ROUNDS : 1;

  for (let round = 0; round < rounds; round++) {
    if (round > 0) await rest(client);
    const { operations } = client;
    const last = operations.length + OPERATIONS / rounds;
    let jumpAt = world.features.has("clocks") ? last - random.between(5, 20) : Infinity;
    const agent = async () => {
      while (operations.length < last) {
        await random.pick(steps)(client);
        await world.scheduler.sleep(random.between(1, longestPauseMs));
        if (operations.length < jumpAt) continue;
        jumpAt = Infinity;
        await jumpClock(client);
      }
    };
    world.faults = faults;
    makeTrouble(world);
    await Promise.all(Array.from({ length: AGENTS }, agent));
    world.faults = undefined;
  }
  client.rules = [];
  await windDown(client);
}
