import { echoOf } from "#core/fencing/wire.ts";
import * as effects from "#worker/fencing/effects.ts";
import { KEY_MEMORY_MS } from "../world/ordinary-target.ts";
import { fenced, ORDINARY, recoverAttempt, runFenced } from "./fenced.ts";

/** Sends through an ordinary adapter, and presses for a resend, at times long after the first send. */
export async function runOrdinary(client) {
  const { random, world } = client;
  await runFenced(client, ORDINARY, { ttlMs: 2 * KEY_MEMORY_MS });
  const held = client.attempts.findLast(({ lease }) => lease.precondition.mechanism === "ordinary");
  if (!held) return;
  if (random.chance(0.5)) await world.scheduler.sleep(random.pick([0.7, 1]) * KEY_MEMORY_MS);
  await recoverAttempt(client, held);
}

/** Once nothing is on its way, a person looks at the target and records what is there. */
export function lookAndRecord(client, held) {
  const { attempt } = held;
  const commit = client.world.target.commits.find(({ attemptId }) => attemptId === attempt.id);
  const found = commit
    ? { outcome: "committed", commitId: commit.commitId }
    : { outcome: "not_committed", reason: "cancelled" };
  const report = { ...found, ...echoOf(attempt) };
  return fenced(client, "found", held, (ports) => effects.recordResult(ports, attempt.id, report));
}
