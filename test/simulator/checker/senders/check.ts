import { describe } from "../answers.ts";

// These rules compare the gate's answers with `truth`, the list of what really happened outside the
// service. They use no belief of the source's: only that it answered a delivery or a check.

const RULES = { "newest event": newestEventWins, "false alarm": noFalseAlarms, settling };

/** The first breach of each rule in a run around one source. */
export function checkSenders(run) {
  return Object.entries(RULES).flatMap(([rule, breachesIn]) => {
    const [detail] = breachesIn(run);
    return detail ? { rule, detail } : [];
  });
}

const gatesIn = ({ operations }) => operations.filter(({ reading, answer }) => reading && answer);

/** The states that a key went through, each with its number and the time at which it ended. */
function statesOf({ truth }, key) {
  const states = truth.flatMap(({ contents, time, unchecked }, number) =>
    key in contents ? { number, content: contents[key], unchecked, from: time } : [],
  );
  return states.map((state, index) => ({ ...state, until: states[index + 1]?.from ?? Infinity }));
}

/** What a plan may have been made on. An agent that got no content rests on the page as it lately was. */
function contentsRead(run, reading) {
  if ("content" in reading) return [reading.content];
  const { startAt, endAt } = run.operations.find(({ start }) => start === reading.read);
  const since = reading.status === "current" ? startAt - ageLimit(run) : 0;
  return statesOf(run, reading.key)
    .filter(({ from, until }) => from <= endAt && until >= since)
    .map(({ content }) => content);
}

const ageLimit = ({ maxAgeMs = Infinity, clockErrorMs }) => maxAgeMs + 4 * clockErrorMs;

/** The number of the newest state of a key that the source had settled before a gate call began. */
function settledBefore(run, gate, states) {
  const isWaived = gate.answer.waivers?.length > 0;
  // What the first store heard binds a store that it is restored into, unless an admin waives there.
  const stores = [gate.source, !isWaived && run.operations[0].owner];
  const calls = run.operations.filter(
    ({ end, owner }) => end < gate.start && stores.includes(owner),
  );
  const settlings = calls.filter(({ answer }) => answer?.settled);
  const numbers = calls.map((call) => {
    const { answer, refusal, tells, startAt } = call;
    // A sender does not repeat a genuine webhook that was refused for what it says.
    const isTaken =
      answer ?? (call.call === "webhook" && /^(invalid_|fact_not)/.test(refusal.code));
    const isSettled =
      answer?.settled ||
      settlings.some(({ owner, start }) => owner === call.owner && start > call.end);
    if (!isTaken || !isSettled) return -1;
    if (states.some(({ number }) => number === tells)) return tells;
    const check = call.call === "refresh" && answer.source.lastCheck;
    if (!check?.ok) return -1;
    const lookedAt = Math.min(startAt, Date.parse(check.at) - run.clockErrorMs);
    return states.findLast(({ from }) => from < lookedAt)?.number ?? -1;
  });
  return Math.max(-1, ...numbers);
}

/**
 * An allow rests on content that was true at the newest happening that the source had settled, or
 * since then, and within the source's maximum age. A waiver excuses age and doubt, and no change.
 */
function* newestEventWins(run) {
  for (const gate of gatesIn(run).filter(({ answer }) => answer.allowed)) {
    const states = statesOf(run, gate.reading.key);
    const isWaived = gate.answer.waivers?.length > 0;
    const read = contentsRead(run, gate.reading);
    // That its owner could not check a fact does not tell the source what the fact was.
    const told = settledBefore(
      run,
      gate,
      states.filter(({ unchecked }) => !(isWaived && unchecked)),
    );
    if (isWaived && told < 0) continue;
    const bearsOut = ({ number, content, unchecked, from, until }) =>
      number >= told &&
      from <= gate.endAt &&
      content !== null &&
      read.includes(content) &&
      (isWaived || (!unchecked && until >= gate.startAt - ageLimit(run)));
    if (!states.some(bearsOut)) {
      const what = `${gate.reading.key} as ${JSON.stringify(read)}`;
      yield `${describe(gate)} allowed${isWaived ? ", by a waiver," : ""} a plan on ${what}, after happening ${told} had settled`;
    }
  }
}

/** A plan on a page is stale only if the page changed or went, or the source was restored. */
function* noFalseAlarms(run) {
  if (run.kind !== "url") return;
  for (const gate of gatesIn(run).filter(({ answer }) => answer.code === "artifact_stale")) {
    const { reading, endAt } = gate;
    const read = run.operations.find(({ start }) => start === reading.read);
    if (read.owner !== gate.source) continue;
    const since = read.startAt - ageLimit(run);
    const changed = run.truth.some(
      ({ time }, number) => number > 0 && time >= since && time <= endAt,
    );
    const restored = run.operations.some(
      (call) =>
        ["restore", "remove"].includes(call.call) && call.endAt >= since && call.startAt <= endAt,
    );
    if (reading.status === "current" && !changed && !restored) {
      yield `${describe(gate)} called a plan stale, though the page had not changed`;
    }
  }
}

/** Once the faults stop and the world has had its last word, a new plan is allowed. */
function* settling({ operations, errors }) {
  for (const error of errors) yield `the service failed: ${error}`;
  const last = operations.filter(({ stage }) => stage);
  if (last.length === 0) yield "no fact could be read, with the faults over";
  for (const call of last) {
    const trouble = call.refusal ?? (call.answer.allowed === false && call.answer);
    if (trouble) yield `${describe(call)}, with the faults over: ${trouble.detail}`;
  }
}
