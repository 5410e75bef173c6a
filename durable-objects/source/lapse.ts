import { SERVICE } from "#core/access.ts";
import { LAPSED } from "#core/fact.ts";
import { LIMITS } from "#core/limits.ts";
import { periodOf } from "#core/source/config.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { putFact } from "./facts.ts";
import { facts } from "./tables.ts";

const WITH_DEADLINE = "where state = 'current' and doubt_at is not null";
const selectLapsed = selecter(
  facts,
  `${WITH_DEADLINE} and doubt_at <= ? limit ${LIMITS.batchItems}`,
);

/** Puts a lapse into history and notifications. The fact is suspect from its deadline regardless. */
export const lapseJob: Job<SourceContext> = {
  name: "lapse",
  dueAt: (context) => scalar(context, `select min(doubt_at) from facts ${WITH_DEADLINE}`),
  run(context) {
    context.transact(SERVICE, () => {
      const polled = periodOf(context.state.config, context.state.secrets) !== undefined;
      const cause = polled ? "No check succeeded within the source's maximum age." : LAPSED;
      for (const fact of selectLapsed(context, context.now)) {
        putFact(context, fact.key, { kind: "suspect", fact: { ...fact, state: "suspect", cause } });
      }
      // Cron may have lost the source, as it does when D1 is restored.
      if (polled) context.save({ enlisted: false });
    });
  },
};
