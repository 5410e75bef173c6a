import { describe } from "./answers.ts";
import { forgotBetween } from "./journal.ts";
import { ownerOf, revisionAt } from "./model.ts";

/** Promise 5: a fenced effect runs at most once, on the version that its plan saw. */
export function* movedRecords(run) {
  const attempts = attemptsIn(run);
  const committed = attempts.filter(({ id }) => run.commits.some((one) => one.attemptId === id));

  for (const { id, token, tiedPins } of attempts) {
    const pin = tiedPins.find(({ read }) => read.version !== token);
    if (pin) yield `${id} was sent under ${token}, though ${pin.name} was ${pin.read.version}`;
  }

  for (const first of attempts) {
    for (const second of attempts) {
      if (first === second || first.lineage !== second.lineage) continue;
      const pin = second.pins.find((one) => first.pins.some((other) => isNoLater(one, other)));
      if (!pin || wasLost(run, first, second)) continue;
      const isLater = first.sends[0].tick < second.sends[0].tick;
      if (isLater && committed.includes(first) && committed.includes(second))
        yield `the target ran both ${first.id} and ${second.id} on ${pin.name}`;
      else if (second.sends.some(({ tick }) => tick > first.moved?.tick))
        yield `${second.id} was sent on ${pin.name}, after ${first.id} had shown that it moved`;
    }
  }

  // Other lineages, and the plain gate, learn of the move from the fact itself.
  for (const seen of run.sightings) {
    if (seen.call.stage !== "recovered" || seen.status !== "current") continue;
    const isSeen = ({ owner, key, read }) =>
      owner === seen.owner && key === seen.key && read.generation === seen.generation;
    const mover = attempts.find(({ moved, pins }) => moved && pins.some(isSeen));
    if (mover && !wasWiped(run, mover))
      yield `${describe(seen.call)} calls ${seen.key} current, though ${mover.id} had moved it`;
  }
}

const isNoLater = (pin, other) =>
  pin.owner === other.owner &&
  pin.key === other.key &&
  pin.read.event.tick <= other.read.event.tick;

/** An attempt is not in an export, so a lineage that loses its store no longer knows of it. */
function wasLost(run, first, second) {
  const [from, until] = [first.sends[0].tick, second.sends.at(-1).tick];
  return (
    forgotBetween(run, first.lineage, from, until) ||
    run.deeds.some(
      ({ stream, tick }) =>
        stream === first.lineage && tick > from && tick < until && !(first.moved?.tick < tick),
    )
  );
}

/** A lineage that is lost may not have told the source yet. */
function wasWiped(run, { lineage, moved }) {
  return (
    forgotBetween(run, lineage, moved.tick, Infinity) ||
    run.deeds.some(({ stream, tick }) => stream === lineage && tick > moved.tick)
  );
}

/**
 * Each attempt with its sends, the event that showed the record to have moved, and its protected pins.
 * Its `tiedPins` are the whole ones whose version the adapter takes for the token.
 */
function attemptsIn(run) {
  return [...run.streams].flatMap(([lineage, events]) =>
    events
      .filter(({ type }) => type === "attempt.prepared")
      .map(({ data: { attempt }, tick }) => {
        const { protects } = run.adapters[attempt.precondition.adapter].targets[0];
        const own = events.filter(({ data }) => data.attempt?.id === attempt.id);
        const listing = ({ owner, key }) =>
          protects.find((fact) => ownerOf(lineage, fact) === owner && fact.key === key);
        const pins = [...revisionAt(run, lineage, attempt.artifact, tick).pins].filter(listing);
        const { token } = run.operations.find(
          ({ input }) => input?.leaseId === attempt.leaseId && input.token,
        ).input;
        return {
          id: attempt.id,
          lineage,
          sends: own.filter(({ type }) => /prepared|resent/.test(type)),
          moved: own.find(({ data }) => showsMove(data.attempt)),
          token,
          pins,
          tiedPins: pins.filter((pin) => !pin.narrowing && listing(pin).versionIsToken),
        };
      }),
  );
}

/** A 412 that echoes another request, or that answers a resolve, says nothing about this token. */
const showsMove = ({ state, outcome, cause }) =>
  state === "committed" || outcome?.reason === "token_moved" || cause === "unbound_refusal";
