import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { MOVED, suspect } from "#core/fact.ts";
import type { Settlement } from "#core/schemas/source.ts";
import type { SourceContext } from "./context.ts";
import { findFact, storeFact } from "./facts.ts";
import { settle } from "./holds/settle.ts";
import { periodOf } from "./settings.ts";

/** Takes a lineage's word that a fenced effect has moved facts. Each is suspect until it is read again. */
export function moved(
  context: SourceContext,
  { facts }: InputOf<SourceCalls["moved"]>,
  caller: Caller,
): Promise<Settlement> {
  context.transact(caller, () => {
    for (const { key, generation } of facts) {
      const fact = findFact(context, key);
      // At a later generation, the move has been reported already.
      if (fact?.generation !== generation || fact.cause === MOVED) continue;
      if (fact.state === "disputed" || fact.state === "revoked") continue;
      storeFact(context, key, { kind: "suspect", fact: suspect(fact, MOVED, context.now) });
      context.dropRunningChecks();
      if (periodOf(context.state) !== undefined) context.save({ checkAt: context.now });
    }
  });
  context.arm();
  return settle(context);
}
