import { canonicalJson, digest } from "#core/digest.ts";
import { LIMITS, SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { SourceExport } from "#core/schemas/source.ts";
import { standardVerifier } from "#shared/signatures.ts";
import type { SourceContext } from "../../context.ts";
import { describeStored, factsAfter, findFact, storeFact } from "../../facts.ts";
import type { SourceKind } from "../kind.ts";
import { observe } from "./observe.ts";
import { seenEvents } from "./tables.ts";
import { takeEvent } from "./webhook.ts";

const STANDARD_SECRET =
  /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
const RESTORED = "It was restored from an export, and has not been observed since.";
const encoder = new TextEncoder();

/** Facts that callers write, through the API or by Standard Webhooks. */
export const push = {
  split: (_, { webhookSecret, ...config }) => ({ config, webhookSecret }),
  tables: [seenEvents],
  read(context, { keys, at }) {
    if (at !== undefined) throw invalidField("at", "has a meaning for a github source only");
    return describeStored(context, keys);
  },
  webhooks: {
    keptBytes: LIMITS.bodyBytes,
    requireSecret(secret) {
      if (STANDARD_SECRET.test(secret)) return;
      throw invalidField("webhookSecret", "must be whsec_ and then 24 to 64 bytes in base64");
    },
    verifier: standardVerifier,
    take: takeEvent,
  },
  observed: { observe, exportFacts, restoreFact },
} satisfies SourceKind<"push">;

function exportFacts(context: SourceContext, after: number, limit: number) {
  const facts: SourceExport["facts"] = [];
  for (let last = after, bytes = 0; ; ) {
    const [row] = factsAfter(context, last, 1);
    if (!row) return { facts, next: null };
    const { key, version, digest, state: status, validForMs } = row;
    const value = row.value === null ? undefined : JSON.parse(row.value);
    const eventAt = Math.max(row.eventAt ?? 0, row.writtenAt ?? 0) || null;
    const fact = { key, version, digest, value, status, validForMs, eventAt };
    bytes += encoder.encode(JSON.stringify(fact)).length;
    if (facts.length >= limit || bytes > SOURCE_LIMITS.exportBytes) return { facts, next: last };
    facts.push(fact);
    last = row.id;
  }
}

function restoreFact(
  context: SourceContext,
  saved: SourceExport["facts"][number],
  field: string,
): void {
  const { key, value, status, eventAt, ...content } = saved;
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
  storeFact(
    context,
    key,
    { kind: "created", fact },
    { value: value === undefined ? null : canonicalJson(value), eventAt },
  );
}
