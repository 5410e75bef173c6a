import { describe } from "./answers.ts";
import { restoresOf } from "./journal.ts";
import { digestOf } from "./oracle.ts";

/** Every value and effect that an agent makes up has this in it, and every condition the other. */
const PRIVATE = /secret-|value\.balance/;

/** Promise 6: whatever was acknowledged reaches history once and in order, and no value ever does. */
export function* wholeHistory(run) {
  for (const [stream, events] of run.streams) yield* chainFlaws(run, stream, events);

  yield* chainsNotFound(run);

  const shipped = new Set(run.events.map(({ hash }) => hash));
  const lost = run.deeds.flatMap(({ unshipped }) => unshipped ?? []);
  for (const { stream, hash } of run.journal) {
    if (!shipped.delete(hash) && !lost.includes(hash))
      yield `an event of ${stream} never reached D1`;
  }
  for (const { stream, seq, type, hash, body } of run.events) {
    const where = `event ${seq} of ${stream} in D1`;
    if (shipped.has(hash)) yield `${where} is not one that was committed`;
    if (hash !== digestOf("event", body)) yield `${where} does not match its hash`;
    if (PRIVATE.test(body)) yield `${where}, ${type}, holds a value or a condition`;
  }

  for (const call of run.operations.filter(({ answer }) => answer)) {
    // A restore takes a lineage back, so it can do some things a second time.
    const wasRestored = restoresOf(run, call.owner).length > 0;
    for (const { what, matches, isNew, mayRepeat } of eventsOwed(call)) {
      const found = (run.streams.get(call.owner) ?? []).filter(matches);
      if (found.length === 0 || (found.length > 1 && !mayRepeat && !wasRestored))
        yield `${describe(call)} was told of ${what}, which history holds ${found.length} times`;
      else if (isNew && !found.some(({ tick }) => tick > call.start && tick < call.end))
        yield `${describe(call)} was told of ${what}, which was not written during that call`;
    }
  }

  for (const { name, origin, dependencies, sent } of run.revisions) {
    if (!origin && edgesOf(dependencies) !== edgesOf(sent))
      yield `${name} was sent with other dependencies than history holds`;
  }
}

/**
 * A restore that is told that history does not reach its export goes on without it, and may then
 * allow an effect twice. So it must not be told that while one of the databases has the whole chain.
 */
function* chainsNotFound(run) {
  const { operations, deeds } = run;
  for (const call of operations) {
    if (call.call !== "restorePage" || call.refusal?.code !== "history_incomplete") continue;
    // A store that was not lost may still have the export's last event in its outbox.
    const loss = deeds.findLast(({ stream, tick }) => stream === call.owner && tick < call.start);
    if (!loss || restoresOf(run, call.owner, loss.tick, call.end).length > 0) continue;
    const mayLackIt = ({ what, stream, history, unshipped }) =>
      what === "history trimmed" || (stream === call.owner && (history || unshipped.length > 0));
    if (!deeds.some((deed) => deed.tick < call.end && mayLackIt(deed)))
      yield `${describe(call)} did not find its chain, which D1 has`;
  }
}

function* chainFlaws({ deeds }, stream, events) {
  const losses = deeds.filter((deed) => deed.stream === stream);
  let chain = [];
  for (const event of events) {
    while (losses[0]?.tick < event.tick) {
      const { history, unshipped } = losses.shift();
      chain = history ? [] : chain.filter(({ hash }) => !unshipped.includes(hash));
      // A new store does not know what time the old one had reached.
      if (chain.length > 0) chain.push({ ...chain.pop(), at: 0 });
    }
    const previous = chain.at(-1) ?? { seq: 0, hash: `sha256:${"0".repeat(64)}`, at: 0 };
    const { seq, prevHash, type, at } = event;
    const where = `event ${seq} of ${stream}`;
    if (seq !== previous.seq + 1) yield `${where} follows ${previous.seq}`;
    else if (prevHash !== previous.hash) yield `${where} does not name the hash before it`;
    if (at < previous.at && type !== "clock.set_back")
      yield `${where} is dated before the one that it follows`;
    if (type === "history.diverged") yield `${where} says that store and D1 came apart`;
    chain.push(event);
  }
}

function edgesOf(dependencies) {
  const edges = new Map();
  for (const { source, key, generation, artifact, revision, required = true } of dependencies) {
    const name = [source, key, generation, artifact, revision].join();
    edges.set(name, required || edges.get(name) === true);
  }
  return [...edges].sort().join(" ");
}

/** The events that an answer vouches for. One that `isNew` was written during the call. */
function* eventsOwed({ call, answer }) {
  const owed = (what, type, test, more) => ({
    what,
    matches: (event) => type.test(event.type) && test(event.data),
    ...more,
  });
  const { decisionId, lease, artifact, observation, attempt } = answer;
  if (decisionId) {
    const type = answer.allowed ? /\.(allowed|passed)$/ : /\.denied$/;
    yield owed(decisionId, type, (data) => data.decisionId === decisionId, {
      isNew: !answer.replayed && !answer.retries,
    });
  }
  if (lease) {
    const onLease = (data) => data.leaseId === lease.id;
    if (call === "acquire") yield owed(lease.id, /^lease\.issued/, onLease);
    if (call === "reportOutcome") {
      yield owed(
        "an outcome",
        /^outcome\./,
        (data) => onLease(data) && data.outcome === lease.outcome,
        // An approver may repeat the agent's word, to make it count.
        { mayRepeat: true },
      );
    }
  }
  if (artifact) {
    const same = (data) =>
      data.artifact.id === artifact.id && data.artifact.revision === artifact.revision;
    yield owed(`${artifact.id}@${artifact.revision}`, /^artifact\.published/, same);
    // One that has expired is retired by the clock, and its event may come later.
    if (call === "retire" && artifact.retiredAt !== artifact.expiresAt) {
      yield owed("a retirement", /^artifact\.retired/, same);
    }
  }
  if (observation) {
    const { key, generation, version, digest } = observation;
    const same = (data) =>
      !data.source &&
      [data.key, data.generation, data.version, data.digest].join() ===
        [key, generation, version, digest].join();
    const type = /^fact\.(created|changed|disputed|revoked)/;
    yield owed(`${key}#${generation}`, type, same, { isNew: answer.changed });
  }
  if (attempt) {
    const same = (data) => data.attempt.id === attempt.id && data.attempt.state === attempt.state;
    yield owed(`${attempt.id} as ${attempt.state}`, /^attempt\./, same, {
      mayRepeat: !attempt.outcome,
    });
  }
}
