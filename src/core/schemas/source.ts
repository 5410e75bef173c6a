import * as z from "zod";
import { LIMITS, SOURCE_LIMITS } from "../limits.ts";
import * as field from "./fields.ts";
import { outboxStatus } from "./lineage.ts";
import { mapping } from "./mapping.ts";
import { failingEndpoints } from "./notification.ts";
import { FACT_STATUSES, observation } from "./observation.ts";
import { listedTroubles } from "./trouble.ts";
import { URL_PREDICATES, type UrlSpec } from "./url-pin.ts";

export const commitSchema = z
  .string()
  .regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a full commit id in lower case");

const between = (minMs: number, maxMs: number) =>
  field.durationMs(maxMs).min(minMs, `is below the least of ${minMs} ms`);
const secretText = z
  .string()
  .max(SOURCE_LIMITS.headerChars)
  .regex(
    /^[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/,
    "must be one line of ASCII, with no space around it",
  );

/** These would make a reading partial or conditional, or belong to the connection. */
const RESERVED_HEADER =
  /^(host|range|if-.*|connection|upgrade|expect|te|transfer-encoding|content-length|accept-encoding)$/i;
const headers = z
  .record(z.string(), secretText)
  .superRefine((given, context) => {
    const names = Object.keys(given);
    if (names.length > SOURCE_LIMITS.headers) {
      context.addIssue({
        code: "custom",
        message: `has more than ${SOURCE_LIMITS.headers} headers`,
      });
    }
    for (const name of names) {
      if (/^[\w!#$%&'*+.^`|~-]{1,128}$/.test(name) && !RESERVED_HEADER.test(name)) continue;
      context.addIssue({
        code: "custom",
        path: [name],
        message: "is not a header that can be set",
      });
    }
  })
  .describe("Secret request headers. They are never shown again. Left out, they are kept.");

const common = {
  maxAgeMs: field
    .durationMs(LIMITS.validForMs)
    .optional()
    .describe("A fact that was not confirmed for this long is suspect."),
  holdMs: between(SOURCE_LIMITS.minHoldMs, SOURCE_LIMITS.holdMs)
    .optional()
    .describe(
      "How long a lineage may decide without asking, and so the longest a change is unsettled.",
    ),
};
const everyMs = between(SOURCE_LIMITS.minEveryMs, SOURCE_LIMITS.everyMs).optional();
const webhookSecret = secretText
  .min(16, "must have at least 16 characters")
  .optional()
  .describe("The sender's secret, if it makes its own. Otherwise one is made for you.");

const pushConfig = z.strictObject({
  kind: z.literal("push"),
  provider: field.name
    .optional()
    .describe("Who sends its webhooks: `stripe`, `shopify`, `gitlab`, `github` or `standard`."),
  mapping: mapping
    .optional()
    .describe("How the sender's events become facts. By default, the provider's ready mapping."),
  ...common,
});
const githubConfig = z.strictObject({
  kind: z.literal("github"),
  // A branch's name is stored in full, and must then still fit answers and exports.
  ref: field
    .line(LIMITS.keyChars + "refs/heads/".length)
    .refine(
      (ref) => ref.startsWith("refs/") || ref.length <= LIMITS.keyChars,
      `is longer than the limit of ${LIMITS.keyChars} characters`,
    )
    .regex(
      /^(?!.*(\.\.|\/\/|\/$))[^\s~^:?*[\\/][^\s~^:?*[\\]*$/,
      "must be one branch or ref, such as main",
    )
    .describe("`main`, or in full: `refs/heads/main`."),
  repository: field.label.regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/, "must be owner/name").optional(),
  apiUrl: field.target.optional().describe("The base URL of GitHub's API."),
  everyMs,
  ...common,
});
const urlConfig = z.strictObject({
  kind: z.literal("url"),
  url: field.target,
  predicate: z.enum(URL_PREDICATES),
  selector: field.label.optional().describe("A CSS selector, for `url_content`."),
  pointer: z
    .string()
    .max(LIMITS.keyChars)
    .optional()
    .describe("A JSON Pointer, for `url_content`."),
  keepValue: z
    .boolean()
    .optional()
    .describe(
      "For `url_content`: keep the JSON or YAML value, for agents to read and to pin parts of.",
    ),
  everyMs,
  ...common,
});

/** A source's settings without its secrets. */
export const sourceConfig = z.discriminatedUnion("kind", [pushConfig, githubConfig, urlConfig]);
export type SourceConfig = z.infer<typeof sourceConfig>;
export type PushConfig = z.infer<typeof pushConfig>;
export type GithubConfig = z.infer<typeof githubConfig>;
export type UrlConfig = z.infer<typeof urlConfig>;
export const KIND_NAMES = sourceConfig.options.map(({ shape }) => shape.kind.value);
const kindName = z.enum(KIND_NAMES);

/** What a url source watches, in the form that the URL checker takes. */
export const specOf = ({ predicate, url, selector, pointer, keepValue }: UrlConfig): UrlSpec => ({
  type: predicate,
  url,
  selector,
  ...(keepValue ? { pointer: pointer ?? "", keepValue } : { pointer }),
});

export const sourceInput = z
  .discriminatedUnion("kind", [
    pushConfig.extend({ webhookSecret }),
    githubConfig.extend({
      webhookSecret,
      token: secretText
        .nullish()
        .describe("Lets Cron poll. Left out, it is kept. Null removes it."),
    }),
    urlConfig.extend({ headers: headers.optional() }),
  ])
  .meta({ id: "SourceInput" });
export type SourceInput = z.infer<typeof sourceInput>;

export const sourceStatus = z
  .object({
    name: z.string(),
    kind: kindName,
    incarnation: z.string(),
    config: sourceConfig.describe("The settings in force, defaults included."),
    secrets: z.object({
      token: z.boolean(),
      headers: z.array(z.string()).describe("Their names."),
      overlapUntil: field.time
        .optional()
        .describe("When the last old webhook secret stops working."),
    }),
    facts: field.count,
    suspect: z
      .object({ facts: field.ordinal, key: z.string(), cause: z.string(), since: field.time })
      .optional()
      .describe("How many facts are suspect, and the one that has been so longest."),
    lastCheck: z
      .object({
        at: field.time,
        ok: z.boolean(),
        reason: z.string().optional(),
        failingSince: field.time.optional().describe("No check has passed since this one failed."),
        pausedUntil: field.time
          .optional()
          .describe("The server asked not to be called before this."),
      })
      .optional(),
    lastWebhookAt: field.time.optional(),
    refusedWebhooks: field.count.describe("Bad signatures since the object last woke."),
    head: z.string().optional(),
    gaps: z
      .array(z.object({ from: z.string(), to: z.string() }))
      .describe("Pushes that never came."),
    advice: z.array(z.string()),
    holders: field.count,
    subscribers: field.count,
    unsettled: z
      .object({ holders: field.count, until: field.time })
      .optional()
      .describe("Set while a change waits for holders, with the time by which it settles anyway."),
    catchingUp: z.boolean().describe("Whether idle subscribers are still being told of a change."),
    outbox: outboxStatus,
    failingEndpoints,
  })
  .meta({ id: "Source" });
export type SourceStatus = z.infer<typeof sourceStatus>;

export const settlement = z.object({
  settled: z.boolean().describe("Whether every lineage now refuses what this change outdated."),
  change: field.count.describe("Names the change when asking whether it has settled."),
});
export type Settlement = z.infer<typeof settlement>;
export const settleInput = z.strictObject({ change: field.count.optional() });

export const putAnswer = settlement.extend({
  source: sourceStatus,
  webhookSecret: z.string().optional().describe("Shown once."),
});
export type PutAnswer = z.infer<typeof putAnswer>;

export const sourceObserveAnswer = settlement.extend({ observation, changed: z.boolean() });
export type SourceObserveAnswer = z.infer<typeof sourceObserveAnswer>;

export const readInput = z.strictObject({
  keys: field.list(field.key, LIMITS.reads),
  at: commitSchema.optional().describe("The commit that the reader saw."),
});
export type ReadInput = z.infer<typeof readInput>;
export const readAnswer = z.object({ observations: z.array(observation) });
export type ReadAnswer = z.infer<typeof readAnswer>;

export const refreshInput = z.strictObject({
  head: commitSchema
    .optional()
    .describe("For a github source: where the ref is now. Paths behind a gap start anew there."),
});
export type RefreshInput = z.infer<typeof refreshInput>;
export const refreshAnswer = settlement.extend({ source: sourceStatus, changed: z.boolean() });
export type RefreshAnswer = z.infer<typeof refreshAnswer>;

export const rotateInput = z.strictObject({
  webhookSecret,
  overlapMs: field.count.max(SOURCE_LIMITS.overlapMs).optional().describe("A day by default."),
});
export type RotateInput = z.infer<typeof rotateInput>;
export const rotateAnswer = z.object({ webhookSecret: z.string(), overlapUntil: field.time });
export type RotateAnswer = z.infer<typeof rotateAnswer>;

export const webhookAnswer = settlement.extend({
  outcome: z.enum(["applied", "duplicate", "late", "ignored", "suspect"]),
  reason: z.string().optional(),
});
export type WebhookAnswer = z.infer<typeof webhookAnswer>;
export type WebhookOutcome = Pick<WebhookAnswer, "outcome" | "reason">;

export const EXPORT_VERSION = 1;
export const sourceExport = z
  .strictObject({
    format: z.literal("stillholds.source"),
    version: z.literal(EXPORT_VERSION, "was written by a newer version: upgrade the service"),
    config: sourceConfig,
    incarnation: z.string().max(LIMITS.keyChars).optional().describe("On the first page."),
    generation: field.count.optional().describe("On the first page: the highest so far."),
    facts: field.list(
      z.strictObject({
        key: field.key,
        version: field.version,
        digest: field.digestText,
        value: field.jsonValue.optional(),
        status: z.enum(FACT_STATUSES),
        validForMs: field.durationMs(LIMITS.validForMs).nullable(),
        eventAt: z.number().nullable(),
        eventFrom: z
          .number()
          .optional()
          .describe("Only events from before this are surely older. By default, `eventAt`."),
        changeHeard: z.boolean().optional().describe("It is suspect, and no waiver covers it."),
      }),
      LIMITS.pageItems,
    ),
    after: field.count.describe("0 on the first page."),
    next: field.nextPosition,
  })
  .meta({ id: "SourceExport" });
export type SourceExport = z.infer<typeof sourceExport>;
export const restoreInput = z.strictObject({
  page: sourceExport.optional().describe("Left out after the platform has rolled the object back."),
});
export type RestoreInput = z.infer<typeof restoreInput>;

export const sourceListing = z.object({
  name: z.string(),
  kind: kindName,
  watches: z.string().optional().describe("The URL, the ref or the provider."),
  suspect: z.boolean(),
  ...listedTroubles,
});
export const sourcePage = z.object({
  sources: z.array(sourceListing),
  next: z.string().nullable(),
});
export type SourcePage = z.infer<typeof sourcePage>;

export const cronStatus = z
  .object({
    periodMs: field.count,
    lastRunAt: field.time.optional(),
    alive: z.boolean().describe("Whether Cron has run within three periods."),
    scheduled: field.count.describe("Sources that Cron checks."),
    overdue: field.count.describe("Those that have been due for more than two periods."),
  })
  .meta({ id: "Cron" });
export type CronStatus = z.infer<typeof cronStatus>;
