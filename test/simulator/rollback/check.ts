/** Judges a run from what the agents sent and were told. None of them sends a key for retries. */
export function* checkRollback(operations) {
  const allows = operations.filter(({ answer }) => answer?.allowed);
  const used = new Set();
  for (const { call, input, answer, start, restsOn } of allows) {
    const where = `${call} at ${start}`;
    for (const once of [answer.leaseId, input.onceKey].filter(Boolean)) {
      if (used.has(once)) yield { rule: "promise 1", detail: `${where} used ${once} again` };
      used.add(once);
    }
    if (restsOn && wasChanged(operations, restsOn, start))
      yield { rule: "promise 2", detail: `${where} rested on ${restsOn.key} ${restsOn.version}` };
  }
  if (!allows.some(({ stage }) => stage === "new work"))
    yield { rule: "settling", detail: "A new plan was not allowed." };
}

/** Each version is written once, so any later write of the key is a change. */
function wasChanged(operations, { key, version }, before) {
  const writes = operations.filter(
    ({ call, input, answer }) => call === "observe" && input.key === key && answer,
  );
  const read = writes.find(({ input }) => input.version === version);
  return writes.some(({ start, end }) => start > read.end && end < before);
}
