// Knows what the model sent and was shown, what reached the server, and what the records held.

const NAMED_READ = /^- get \{"id":"(\w)"\}(.*)$/gm;
const NAMED_CHANGE = /\/(\w) (\d+) → (\d+)/g;

/**
 * @param narrow Whether a write rests only on the record that it writes.
 * @param forgetful Whether the proxy has too little room for every read.
 * @param momentMs How long before a write is forwarded a change may go unnoticed.
 */
export function checkProxy(deeds, { narrow, forgetful, momentMs }) {
  const breaches = [];
  const all = (kind) => deeds.filter(({ what }) => what === kind);
  const [changes, faults] = [all("changed"), all("fault")];
  const calls = new Map(all("sent").map((sent) => [sent.call, { ...sent, sent }]));
  for (const deed of deeds) if (deed.call) calls.get(deed.call)[deed.what] = deed;
  const breach = (rule, { call }, text) => breaches.push({ rule, detail: `Call ${call} ${text}.` });
  const endOf = (call) => (call.answered ?? call.cancelled).tick;
  const metFault = (call) => faults.some(({ tick }) => tick > call.sent.tick && tick < endOf(call));
  /** The reads of a record that were open at some time while this write was. */
  const readsDuring = (write, id) =>
    [...calls.values()].filter(
      (read) =>
        read.name === "get" &&
        read.id === id &&
        read.sent.tick < endOf(write) &&
        endOf(read) > write.sent.tick,
    );

  /** The records as the model takes them to be. Each write has a copy from when it was sent. */
  const known = {};
  const unseenBy = (write, until) =>
    changes.filter(
      ({ id, field, value, tick }) =>
        tick < until && (!narrow || id === write.id) && value > write.known[id]?.[field],
    );

  /** A write's result tells of what changed across it. It cannot excuse a change from before it. */
  function learn(write, id, text) {
    const since = Math.min(...[write, ...readsDuring(write, id)].map(({ sent }) => sent.tick));
    for (const [, field, from, to] of text.matchAll(NAMED_CHANGE)) {
      const isEarlier = (change) =>
        change.by === "other" &&
        change.id === id &&
        change.field === field &&
        change.value > +from &&
        change.tick < since;
      if (changes.some(isEarlier)) continue;
      for (const view of [known, ...[...calls.values()].map((call) => call.known)])
        if (view?.[id]?.[field] === +from) view[id][field] = +to;
    }
  }

  function checkForwarded(write, { tick, time }) {
    if (write.cancelled?.tick < tick)
      breach("proxy cancelled", write, "was forwarded after it was cancelled");
    const missed = unseenBy(write, tick).find(
      (change) =>
        change.by === "other" && (change.tick < write.sent.tick || change.time < time - momentMs),
    );
    if (missed)
      breach(
        "proxy stale write",
        write,
        `was forwarded, unaware that ${missed.id}.${missed.field} was ${missed.value}`,
      );
  }

  /** The model's own change may stop it only if that write went badly, or raced a read of the record. */
  function checkDenied(write) {
    const mayStop = ({ by, id }) => {
      const own = calls.get(by);
      return !own?.answered || metFault(own) || readsDuring(own, id).length > 0;
    };
    const { text, tick } = write.answered;
    const wasDropped = forgetful && text?.includes("too old");
    if (!wasDropped && !metFault(write) && !unseenBy(write, tick).some(mayStop))
      breach("proxy false alarm", write, `was denied with no change or fault: ${text}`);
  }

  for (const deed of deeds) {
    const call = calls.get(deed.call);
    if (deed.what === "sent") call.known = structuredClone(known);
    else if (deed.what === "forwarded") checkForwarded(call, deed);
    else if (deed.what !== "answered") continue;
    else if (call.name === "get") known[call.id] = JSON.parse(deed.text);
    else if (call.forwarded)
      for (const [, id, text] of deed.text.matchAll(NAMED_READ)) learn(call, id, text);
    else {
      checkDenied(call);
      // A model that is told to repeat a dropped read no longer rests on it, unless it already has.
      const dropped = deed.text?.split("too old")[1] ?? "";
      for (const [, id] of dropped.matchAll(NAMED_READ))
        if (!readsDuring(call, id).some(({ answered }) => answered?.tick < deed.tick))
          delete known[id];
    }
  }
  const last = [...calls.values()].at(-1);
  if (!last.forwarded) breach("settling", last, "did not get through when all was calm");
  return breaches;
}
