import { describe } from "./answers.ts";
import { jumpedBetween } from "./journal.ts";

/** Once the faults stop, everything settles and new work is allowed. */
export function* settling(run) {
  const { operations, statuses, sightings, errors } = run;
  for (const error of errors) yield `the service failed: ${error}`;

  for (const call of operations.filter(({ stage }) => stage)) {
    const trouble = troubleIn(run, call);
    if (trouble) yield `${describe(call)}, with the faults over: ${trouble}`;
  }

  const atEnd = ({ call }) => call.stage === "recovered";
  const suspects = sightings.filter((seen) => atEnd(seen) && seen.status === "suspect");
  const isSuspect = (pin) =>
    suspects.some(({ owner, key }) => owner === pin.owner && key === pin.key);
  for (const { call, revision, status } of statuses.filter(atEnd)) {
    if (status === "suspect" && ![...revision.pins].some(isSuspect)) {
      yield `${describe(call)} still calls ${revision.name} suspect, though its facts are current`;
    }
  }
}

/** Nobody can learn an attempt's fate once its target has forgotten it, by the clock that they share. */
function isPastAsking(run, { cause, status, deadline, preparedAt, updatedAt, precondition }) {
  // What a target dropped while the clock was further ahead stays dropped when the clock goes back.
  const forgetsAt = Date.parse(deadline) + precondition.remembersForMs;
  if (status === 410) return latestOnClock(run) >= forgetsAt;
  const ageMs = Date.parse(updatedAt) - Date.parse(preparedAt);
  const isOld = ageMs > precondition.remembersForMs / 2 || jumpedBetween(run, 0, Infinity);
  return cause === "forgotten" && isOld;
}

/** The latest time that the clock showed before any of its jumps. */
function latestOnClock({ deeds }) {
  const jumps = deeds.filter(({ what }) => what === "clock jumped");
  return Math.max(...jumps.map(({ time, shiftMs, byMs }) => time + shiftMs - byMs));
}

function troubleIn(run, { stage, call, answer, refusal }) {
  if (refusal) {
    const neverMade = /^(lineage|source)_not_found/.test(refusal.code) && stage !== "new work";
    return !neverMade && `it was refused: ${refusal.detail}`;
  }
  if (call === "status") {
    const { history, outbox, unsettled, catchingUp } = answer.source ?? answer;
    if ((history ?? outbox).pending > 0) return "events still wait for D1";
    return (unsettled || catchingUp) && "lineages are still to be told of a change";
  }
  if (call === "listAttempts") {
    const stuck = answer.attempts.find((one) =>
      stage === "rested" ? one.state === "prepared" : !one.outcome && !isPastAsking(run, one),
    );
    return stuck && `${stuck.id} is still ${stuck.state}`;
  }
  if (call === "recover") return !answer.done && "recovery did not end";
  if (call === "checkIntegrity") return !answer.ok && answer.problems[0].detail;
  return call === "gateOnce" && !answer.allowed && `a new plan was denied: ${answer.detail}`;
}
