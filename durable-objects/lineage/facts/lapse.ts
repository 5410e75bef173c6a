import { SERVICE } from "#core/access.ts";
import { LAPSED } from "#core/fact.ts";
import type { Job } from "#platform/object/host.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { facts } from "../tables.ts";
import { storeFact } from "./store-fact.ts";

const STEP_FACTS = 500;

// Copies are left out. A source does not deliver renewals, so only it can say that a fact lapsed.
const selectByDeadline = selecter(
  facts,
  "where state = 'current' and doubt_at <= ? and +source = '' order by doubt_at limit ?",
);

/** Puts lapses into history. Gates do not wait for it: they compare the deadline themselves. */
export const lapseJob: Job<LineageContext> = {
  name: "lapse",
  dueAt: (context) => selectByDeadline(context, Number.MAX_SAFE_INTEGER, 1)[0]?.doubtAt ?? null,
  run: (context) =>
    context.transact(SERVICE, () => {
      for (const fact of selectByDeadline(context, context.now, STEP_FACTS)) {
        storeFact(context, "suspect", fact, { ...fact, state: "suspect", cause: LAPSED });
      }
    }),
};
