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
function isPastAsking(run, { cause, preparedAt, updatedAt, precondition }) {
  const ageMs = Date.parse(updatedAt) - Date.parse(preparedAt);
  const isOld = ageMs > precondition.remembersForMs / 2 || jumpedBetween(run, 0, Infinity);
  return cause === "forgotten" && isOld;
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
