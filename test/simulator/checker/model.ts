import { isDeepStrictEqual } from "node:util";
import { jumpedBetween, restoresOf, streamsIn, survives } from "./journal.ts";
import { holds, narrowingOf, valueDigest } from "./oracle.ts";

export const revisionName = (lineage, { id, revision }) => `${lineage}/${id}@${revision}`;
export const ownerOf = (lineage, { source }) => (source ? `source/${source}` : lineage);
export const isSpoiled = (status) => status === "disputed" || status === "revoked";

/** A version that was replaced longer ago than this need not have its value any more. */
const RECENT_MS = 3_600_000 - 2000;

/**
 * Works out what facts and revisions there were, and when each stopped holding. The journal gives
 * the order in which writes were taken. Values, pins and narrowings are those that the agents sent.
 */
export function buildModel(record) {
  const run = { ...record, streams: streamsIn(record), revisions: [] };
  run.facts = factsIn(run);
  for (const [lineage, events] of run.streams) {
    for (const event of events.filter(({ type }) => type === "artifact.published"))
      run.revisions.push(revisionOf(run, lineage, event));
  }
  for (const revision of run.revisions) {
    revision.mayBeStaleAt = Math.min(
      ...[...revision.pins].map((pin) => mayBreakAt(run, pin)),
      ...[...revision.closure].map((one) => one.supersededBy[0]?.time ?? Infinity),
      unsureFrom(run, revision),
    );
  }
  return run;
}

/** The revision that a name stood for at a tick. */
export function revisionAt({ revisions }, lineage, artifact, tick) {
  const name = revisionName(lineage, artifact);
  return revisions.findLast((revision) => revision.name === name && revision.tick <= tick);
}

/** The states of a fact, one for each generation and oldest first. */
export const statesOf = ({ facts }, { owner, key }) => facts.get(`${owner}/${key}`) ?? [];

/** Only a fact's owner is believed about it, never a lineage's copy. */
function factsIn({ streams, operations }) {
  const writes = operations.filter(({ call }) => call === "observe");
  const values = new Map(
    writes.flatMap(({ trueValue }) => (trueValue ? [[valueDigest(trueValue), trueValue]] : [])),
  );
  const facts = new Map();
  for (const [owner, events] of streams) {
    let life = 0;
    for (const event of events) {
      if (event.type === "source.deleted") life++;
      if (!event.type.startsWith("fact.") || event.data.source) continue;
      const { key, generation, version, digest, status } = event.data;
      const states = facts.get(`${owner}/${key}`) ?? [];
      facts.set(`${owner}/${key}`, states);
      if (states.some((one) => one.generation === generation && one.version === version)) continue;
      const ofFact = writes.filter((call) => call.owner === owner && call.input.key === key);
      const value = values.get(digest);
      states.push({
        ...{ name: `${owner}/${key}#${generation}`, owner, key, generation, version, digest },
        ...{ event, life, value, isSpoiled: isSpoiled(status) },
        mayLackValue: ofFact.some(({ input }) => input.version === version && input.digest),
        /** Until this tick, nobody had told the service what the digest stands for. */
        valueFrom:
          ofFact.find(({ input }) => input.value && isDeepStrictEqual(input.value, value))?.start ??
          Infinity,
      });
    }
  }
  return facts;
}

function revisionOf(run, lineage, event) {
  const { data, tick } = event;
  const origin =
    data.carriedFrom &&
    revisionAt(run, lineage, { ...data.artifact, revision: data.carriedFrom }, tick);
  const sent = run.operations.find(
    ({ call, input }) => call === "publish" && input.artifact.kind === data.kind,
  ).input.artifact.dependencies;
  // A revision that was carried forward has the pins that the service chose.
  const required = (origin ? data.dependencies : sent).filter((edge) => edge.required !== false);
  const parents = required
    .filter((edge) => edge.artifact)
    .flatMap(
      ({ artifact: id, revision }) => revisionAt(run, lineage, { id, revision }, tick) ?? [],
    );
  const ownPins = required
    .filter((edge) => edge.key)
    .flatMap((edge) => pinOf(run, edge, { lineage, event, origin }));
  const revision = {
    ...data,
    ...{ name: revisionName(lineage, data.artifact), lineage, event, tick, origin, sent, ownPins },
    content: `${data.payloadDigest} ${data.effectDigests}`,
    pins: new Set([...ownPins, ...parents.flatMap((one) => [...one.pins])]),
    closure: new Set(parents.flatMap((one) => [...one.closure])),
    supersededBy: [],
  };
  revision.closure.add(revision);
  for (const older of data.bornStale ? [] : run.revisions) {
    const isSame = older.lineage === lineage && older.artifact.id === data.artifact.id;
    if (isSame && older.content !== revision.content) older.supersededBy.push(event);
  }
  return revision;
}

/**
 * `read` is the state that the pin is on, and `first` the one that was read before any carrying
 * forward. It `isDeleted` if it was read before its lineage was deleted, and published afterwards.
 */
function pinOf(run, edge, { lineage, event, origin }) {
  const fact = { owner: ownerOf(lineage, edge), key: edge.key };
  const read = statesOf(run, fact).find(({ generation }) => generation === edge.generation);
  if (!read) return [];
  const carried = origin?.ownPins.find(
    ({ owner, key }) => owner === fact.owner && key === fact.key,
  );
  const { narrowing, first } = carried ?? { narrowing: narrowingOf(edge), first: read };
  const deletion = run.streams
    .get(lineage)
    .findLast(({ type, tick }) => type === "lineage.deleted" && tick < event.tick);
  const isDeleted =
    fact.owner === lineage &&
    !survives(run, lineage, read.event.tick, event.tick) &&
    restoresOf(run, lineage, deletion?.tick, event.tick).length === 0;
  return { ...fact, name: read.name, lineage, since: event, read, first, narrowing, isDeleted };
}

/** The state that a pin is on, and those that came after it. */
export function statesFrom(run, pin) {
  const states = statesOf(run, pin);
  return states.slice(states.indexOf(pin.read));
}

/** Whether a pin cannot hold on a state of its fact, as far as anyone could know by a tick. */
export function breaks(pin, state, tick) {
  if (state.isSpoiled || pin.isDeleted) return true;
  if (state === pin.first) return false;
  if (!pin.narrowing) return state !== pin.read;
  const isUnknown = state.valueFrom >= tick && state.digest !== pin.first.digest;
  return (
    state.life !== pin.read.life || isUnknown || !holds(pin.narrowing, pin.first.value, state.value)
  );
}

/** The true time from which the service has grounds to call a pin broken. */
function mayBreakAt(run, pin) {
  const states = statesFrom(run, pin);
  const next = states[1]?.event;
  const deletion = run.streams
    .get(pin.owner)
    .find(({ type, tick }) => type === "source.deleted" && tick > pin.read.event.tick);
  const times = [deletion, states.find((state) => breaks(pin, state, Infinity))?.event];
  if (pin.narrowing) {
    const { narrowing, first, since } = pin;
    times.push(states.find(({ mayLackValue }) => mayLackValue || first.mayLackValue)?.event);
    if (!holds(narrowing, first.value, first.value) || lostValue(run, pin)) times.push(since);
    if (next) {
      // History holds no values, so what a restore reads back from it cannot be judged.
      const restores = restoresOf(run, pin.lineage, pin.read.event.tick);
      const restore = restores.find(({ tick }) => tick > next.tick);
      times.push(restore, restores[0] && next.tick > restores[0].tick ? next : undefined);
      const isOld = since.time - next.time > RECENT_MS || jumpedBetween(run, next.tick, since.tick);
      if (isOld) times.push(since);
    }
  }
  return Math.min(...times.map((event) => event?.time ?? Infinity));
}

/** Whether a restore had the pinned state from history alone, and its value had not been sent again. */
function lostValue(run, { owner, key, read, since }) {
  const restores = restoresOf(run, owner, read.event.tick, since.tick);
  const isSentAgain = ({ call, input, answer, start, end, ...one }) =>
    call === "observe" &&
    one.owner === owner &&
    input.key === key &&
    input.value !== undefined &&
    answer?.observation.digest === read.digest &&
    start > restores.at(-1).tick &&
    end < since.tick;
  return (
    restores.some(({ exportTick }) => exportTick < read.event.tick) &&
    !run.operations.some(isSentAgain)
  );
}

/**
 * A lineage that has forgotten events, or takes a publication while it still reads them back, cannot
 * tell what was superseded. From that restore on it may call stale what rests on anything older.
 */
function unsureFrom(run, { lineage, pins, closure }) {
  const events = run.streams.get(lineage);
  const oldest = Math.min(
    ...[...pins].map(({ read }) => read.event.tick),
    ...[...closure].map(({ tick }) => tick),
  );
  const unsure = restoresOf(run, lineage).find(({ tick, data, exportTick }) => {
    const end = events.find((one) => one.type === "history.replayed" && one.tick > tick);
    const forgot = events.some((one) => one.forgottenAt <= tick && one.tick > exportTick);
    const published = events.some(
      (one) => one.type === "artifact.published" && one.tick > tick && !(one.tick > end?.tick),
    );
    return (data.withoutHistory || forgot || published) && !(oldest > end?.tick);
  });
  return unsure?.time ?? Infinity;
}
