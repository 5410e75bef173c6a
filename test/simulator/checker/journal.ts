/** Each object's events in the order of their commits, with the true time and tick of each. */
export function streamsIn({ journal, deeds }) {
  const streams = new Map();
  for (const entry of journal) {
    const event = { ...JSON.parse(entry.body), ...entry, forgottenAt: Infinity };
    event.at = Date.parse(event.at);
    if (!streams.has(event.stream)) streams.set(event.stream, []);
    streams.get(event.stream).push(event);
  }
  for (const [stream, events] of streams) markForgotten(stream, events, deeds);
  return streams;
}

/**
 * The service is excused for not knowing two kinds of event: those that were lost with their store
 * before D1 had them, and those after an export that an admin restored without history.
 */
function markForgotten(stream, events, deeds) {
  const forget = (tick, isLost) => {
    for (const event of events.filter(isLost))
      event.forgottenAt = Math.min(event.forgottenAt, tick);
  };
  for (const { tick, unshipped } of deeds.filter((deed) => deed.stream === stream))
    forget(tick, ({ hash }) => unshipped.includes(hash));
  for (const restore of events.filter(({ type }) => type === "lineage.restored")) {
    const { tick, data } = restore;
    restore.exportTick = events.find(({ hash }) => hash === data.from.hash).tick;
    if (data.withoutHistory)
      forget(tick, (event) => event.tick > restore.exportTick && event.tick < tick);
  }
}

/** The restores of a lineage between two ticks. */
export function restoresOf({ streams }, lineage, after = 0, before = Infinity) {
  return (streams.get(lineage) ?? []).filter(
    ({ type, tick }) => type === "lineage.restored" && tick > after && tick < before,
  );
}

/** Whether a lineage forgot any event between two ticks. */
export function forgotBetween({ streams }, lineage, after, before) {
  return (streams.get(lineage) ?? []).some(
    ({ forgottenAt }) => forgottenAt > after && forgottenAt < before,
  );
}

/** Whether a lineage that has a revision or an attempt at one tick still has it at a later one. */
export function survives(run, lineage, from, until) {
  const last = run.streams
    .get(lineage)
    .findLast(({ type, tick }) => /^lineage\.(deleted|restored)/.test(type) && tick < until);
  if (!last || last.tick < from) return true;
  return from <= last.exportTick && survives(run, lineage, from, last.exportTick + 0.5);
}

/** Whether the clock jumped between two ticks. */
export function jumpedBetween({ deeds }, after, before) {
  return deeds.some(({ what, tick }) => what === "clock jumped" && tick > after && tick < before);
}
