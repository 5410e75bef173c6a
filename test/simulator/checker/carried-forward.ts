import { describe } from "./answers.ts";
import { revisionAt, statesFrom } from "./model.ts";

/** Promise 2: carrying forward puts nothing on content that its author did not see. */
export function* carriedForward(run) {
  for (const revision of run.revisions.filter(({ origin }) => origin)) {
    const { name, origin, ownPins } = revision;
    const moved = ownPins.some(
      ({ narrowing, read, first }) => !narrowing && read.digest !== first.digest,
    );
    if (moved || ownPins.length !== origin.ownPins.length)
      yield `${name} was carried forward onto other content`;
    if (revision.action !== "human") continue;
    const lost = [...origin.pins].find((pin) => !restsOnSame(run, revision, pin));
    if (lost) yield `${name} carried a person's decision past a change to ${lost.name}`;
  }

  for (const call of run.operations) {
    if (call.call !== "carryForward" || !call.caller?.prefixes || !call.answer) continue;
    const { dependencies } = revisionAt(run, call.owner, call.answer.artifact, call.end);
    if (dependencies.some(({ source }) => source))
      yield `${describe(call)} pinned a source that its key does not reach`;
  }
}

/** Whether a revision requires the fact of an older pin, with the content that it had then. */
function restsOnSame(run, revision, old) {
  const hadSame = (state) => state.event.tick < revision.tick && state.digest === old.first.digest;
  return [...revision.pins].some(
    (pin) => pin.owner === old.owner && pin.key === old.key && statesFrom(run, pin).some(hadSame),
  );
}
