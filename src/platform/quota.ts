import { Refusal } from "#core/problem.ts";

const daily = (what: string) =>
  `The Cloudflare account has spent the Free plan's daily quota of ${what}. ` +
  "It is renewed at midnight UTC, and the Paid plan has no such limit.";

/** The platform tells these apart from other failures only by its wording. */
const QUOTAS: [quota: string, says: RegExp, detail: (store: string) => string][] = [
  ["d1_rows_read", /free tier daily row read limit/i, () => daily("rows read in D1")],
  ["d1_rows_written", /free tier daily row write limit/i, () => daily("rows written in D1")],
  [
    "d1_database_size",
    /exceeded maximum db size/i,
    (store) =>
      `${store} is full: it has reached its size quota. Keep less history with STILLHOLDS_HISTORY_DAYS, ` +
      "and deploy with a higher --history-databases so that new lineages go elsewhere.",
  ],
  [
    "d1_account_storage",
    /maximum account storage limit/i,
    () =>
      "The Cloudflare account has spent its quota of storage in D1. " +
      "Keep less history with STILLHOLDS_HISTORY_DAYS, or have the limit raised.",
  ],
  [
    "object_rows_read",
    /exceeded allowed rows read in durable objects/i,
    () => daily("rows read in Durable Objects"),
  ],
  [
    "object_rows_written",
    /exceeded allowed rows written in durable objects/i,
    () => daily("rows written in Durable Objects"),
  ],
  [
    "object_requests",
    /exceeded allowed volume of requests in durable objects/i,
    () => daily("requests to Durable Objects"),
  ],
  [
    "object_duration",
    /exceeded allowed duration in durable objects/i,
    () => daily("time in Durable Objects"),
  ],
  [
    "object_other",
    /exceeded allowed .* in durable objects free tier/i,
    () => "The Cloudflare account has spent a quota of the Free plan for Durable Objects.",
  ],
  [
    "storage_full",
    /SQLITE_FULL|database or disk is full/,
    (store) =>
      `${store} cannot be written: it has reached its size quota, or the disk is full. Make room, and try again.`,
  ],
];

/** The platform's own words. drizzle wraps them in a message that lists the statement's parameters. */
export function rootMessage(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? rootMessage(error.cause) : error.message;
}

/**
 * The refusal for a failure that a spent quota caused. Its problem names the quota in `quota`.
 *
 * @param store What was being used: a database, a lineage or a source.
 */
export function spentQuota(error: unknown, store: string): Refusal | undefined {
  const message = rootMessage(error);
  const [quota, , detail] = QUOTAS.find(([, says]) => says.test(message)) ?? [];
  return detail && new Refusal("unavailable", detail(store), { quota });
}
