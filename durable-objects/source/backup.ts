import type { Caller } from "#core/access.ts";
import { canonicalJson, digest } from "#core/digest.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import {
  EXPORT_VERSION,
  type PutAnswer,
  type RestoreInput,
  type SourceExport,
} from "#core/schemas/source.ts";
import { configure, requireUsable } from "./configure.ts";
import type { SourceContext } from "./context.ts";
import { factsAfter, findFact, putFact } from "./facts.ts";
import { settle } from "./holds/settle.ts";
import { distrustStore, leapAhead, reincarnate } from "./incarnation.ts";
import { statusOf } from "./status.ts";

const RESTORED = "It was restored from an export, and has not been observed since.";
const encoder = new TextEncoder();

/** Secrets stay behind, and so do facts that the source can find again by itself. */
export function exportPage(context: SourceContext, query: PageQuery): SourceExport {
  const { config } = context;
  const { after = 0, limit = LIMITS.pageItems } = query;
  const page: SourceExport = {
    format: "stillholds.source",
    version: EXPORT_VERSION,
    config,
    facts: [],
    after,
    next: null,
  };
  let bytes = 0;
  for (let last = after; config.kind === "push"; ) {
    const [row] = factsAfter(context, last, 1);
    if (!row) break;
    const { key, version, digest, state: status, validForMs } = row;
    const value = row.value === null ? undefined : JSON.parse(row.value);
    const eventAt = Math.max(row.eventAt ?? 0, row.writtenAt ?? 0) || null;
    const fact = { key, version, digest, value, status, validForMs, eventAt };
    bytes += encoder.encode(JSON.stringify(fact)).length;
    if (page.facts.length >= limit || bytes > SOURCE_LIMITS.exportBytes)
      return { ...page, next: last };
    page.facts.push(fact);
    last = row.id;
  }
  return page;
}

/** The first page starts a new incarnation. Facts come back suspect: they may have moved since. */
export async function restore(
  context: SourceContext,
  { page }: RestoreInput,
  caller: Caller,
): Promise<PutAnswer> {
  if (page) await requireUsable(context, page.config);
  const webhookSecret = context.transact(caller, () => {
    if (!page) return void (context.config && distrustStore(context));
    let secret: string | undefined;
    if (page.after === 0) {
      secret = configure(context, page.config);
      reincarnate(context, "The source was restored from an export.");
      leapAhead(context);
      context.record("source.restored", { incarnation: context.state.incarnation });
    }
    for (const [index, fact] of page.facts.entries())
      restoreFact(context, fact, `page.facts.${index}`);
    return secret;
  });
  return { ...(await settle(context)), source: statusOf(context), webhookSecret };
}

function restoreFact(
  context: SourceContext,
  saved: SourceExport["facts"][number],
  field: string,
): void {
  const { key, value, status, eventAt, ...content } = saved;
  if (context.config.kind !== "push")
    throw invalidField(field, "only a push source has facts to restore");
  if (value !== undefined && digest("value", value) !== content.digest) {
    throw invalidField(field, "its value does not match its digest: the export was altered");
  }
  // Whatever was written since the restore began is newer than the export.
  if (findFact(context, key)) return;
  const { now } = context;
  const spoiled = status === "disputed" || status === "revoked";
  const doubt = {
    state: spoiled ? status : "suspect",
    doubtAt: spoiled ? null : now,
    cause: RESTORED,
  } as const;
  const fact = { ...content, ...doubt, generation: 1, observedAt: now };
  putFact(
    context,
    key,
    { kind: "created", fact },
    { value: value === undefined ? null : canonicalJson(value), eventAt },
  );
}
