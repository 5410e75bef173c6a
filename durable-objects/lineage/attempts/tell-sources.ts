import { SERVICE } from "#core/access.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { Job } from "#platform/object/host.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { saveProtectedFact } from "./protected-facts.ts";
import { protectedFacts } from "./tables.ts";

/** Longer than a source takes to tell its holders. */
const ANSWER_TIMEOUT_MS = 3000;

const selectUntold = selecter(protectedFacts, "where state = 'untold' limit ?");

/** Tells sources which of their facts have moved, so that other lineages stop relying on them too. */
export async function tellSources(context: LineageContext): Promise<void> {
  const untold = selectUntold(context, FENCING_LIMITS.factsPerTarget);
  await Promise.all(
    [...new Set(untold.map((row) => row.source))].map(async (source) => {
      const rows = untold.filter((row) => row.source === source);
      const facts = rows.map(({ key, generation }) => ({ key, generation }));
      try {
        await context.peer<SourceCalls>("source", source, ANSWER_TIMEOUT_MS)("moved", { facts });
      } catch (error) {
        if (!(error instanceof Refusal && error.problem.code === "source_not_found")) throw error;
      }
      context.transact(SERVICE, () => {
        for (const row of rows) saveProtectedFact(context, { ...row, state: "moved" });
      });
    }),
  );
}

export const tellSourcesJob: Job<LineageContext> = {
  name: "tell-sources",
  dueAt: (context) => (selectUntold(context, 1).length > 0 ? context.now : null),
  run: tellSources,
};
