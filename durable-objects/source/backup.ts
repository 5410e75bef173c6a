import type { Caller } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import {
  EXPORT_VERSION,
  type PutAnswer,
  type RestoreInput,
  type SourceExport,
} from "#core/schemas/source.ts";
import { configure } from "./configure.ts";
import type { SourceContext } from "./context.ts";
import { settle } from "./holds/settle.ts";
import { beginRestore, distrustStore, highestGeneration } from "./incarnation.ts";
import { kindOf } from "./kinds/index.ts";
import { statusOf } from "./status.ts";

/** Secrets stay behind, and so do facts that the source can find again by itself. */
export function exportPage(context: SourceContext, query: PageQuery): SourceExport {
  const { config } = context;
  const { after = 0, limit = LIMITS.pageItems } = query;
  const { facts = [], next = null } =
    kindOf(config).observed?.exportFacts(context, after, limit) ?? {};
  const origin = after === 0 && {
    incarnation: context.state.incarnation,
    generation: highestGeneration(context),
  };
  return {
    format: "stillholds.source",
    version: EXPORT_VERSION,
    config,
    ...origin,
    facts,
    after,
    next,
  };
}

/** The first page starts a new incarnation. Facts come back suspect: they may have moved since. */
export async function restore(
  context: SourceContext,
  { page }: RestoreInput,
  caller: Caller,
): Promise<PutAnswer> {
  if (page) await kindOf(page.config).requireUsable?.(context, page.config);
  const webhookSecret = context.transact(caller, () => {
    if (!page) return void (context.config && distrustStore(context));
    let secret: string | undefined;
    if (page.after === 0) {
      const hadLife = context.state.stamp > 0;
      secret = configure(context, page.config);
      beginRestore(context, page, hadLife);
    }
    for (const [index, fact] of page.facts.entries()) {
      const field = `page.facts.${index}`;
      const { observed } = kindOf(context.config);
      if (!observed) throw invalidField(field, "only a push source has facts to restore");
      observed.restoreFact(context, fact, field);
    }
    return secret;
  });
  return { ...(await settle(context)), source: statusOf(context), webhookSecret };
}
