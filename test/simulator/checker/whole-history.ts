import { createHash } from "node:crypto";
import { describe } from "./answers.ts";
import { revisionName } from "./model.ts";

const hashOf = (body) =>
  `sha256:${createHash("sha256").update(`stillholds.v1\nevent\n${body}`).digest("hex")}`;

/** Promise 6: whatever was acknowledged survives, and reaches history once and in order. */
export function* wholeHistory(run) {
  for (const [stream, events] of run.streams) yield* chainFlaws(stream, events);

  const placed = [];
  for (const call of run.operations.filter(({ answer }) => answer)) {
    for (const { what, matches, isNew, mayRepeat } of eventsOwed(call)) {
      const found = (run.streams.get(call.owner) ?? []).filter(matches);
      if (found.length === 0 || (found.length > 1 && !mayRepeat)) {
        yield `${describe(call)} was told of ${what}, which history holds ${found.length} times`;
      } else placed.push({ call, seq: found[0].seq, isNew });
    }
    if (call.call !== "publish") continue;
    const stored = run.revisions.get(revisionName(call.owner, call.answer.artifact));
    if (stored && edgesOf(stored) !== edgesOf(call.input.artifact)) {
      yield `${describe(call)} sent other dependencies than history holds`;
    }
  }

  for (const { call, seq } of placed.filter(({ isNew }) => isNew)) {
    const earlier = placed.find(
      (other) => other.call.owner === call.owner && other.call.end < call.start && other.seq >= seq,
    );
    if (earlier) yield `history has ${describe(call)} before ${describe(earlier.call)}`;
  }

  const kept = run.statuses.filter(({ call }) => call.stage === "recovered");
  for (const revision of run.revisions.values()) {
    const isKept = revision.artifact.id === "last" || kept.some((one) => one.revision === revision);
    if (!isKept) yield `${revision.name} is in history and gone from its lineage`;
  }
}

function* chainFlaws(stream, events) {
  let previous = { seq: 0, hash: `sha256:${"0".repeat(64)}`, at: 0 };
  for (const { seq, prevHash, type, at, row } of events) {
    const where = `event ${seq} of ${stream}`;
    if (seq !== previous.seq + 1 || seq !== row.seq) yield `${where} follows ${previous.seq}`;
    else if (prevHash !== previous.hash) yield `${where} does not name the hash before it`;
    if (row.hash !== hashOf(row.body)) yield `${where} does not match its hash`;
    if (at < previous.at) yield `${where} is dated before the one that it follows`;
    if (type === "history.diverged") yield `${where} says that store and D1 came apart`;
    previous = row;
  }
}

function edgesOf({ dependencies }) {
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
      isNew: !answer.replayed,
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
