import * as z from "zod";
import { LIMITS } from "../limits.ts";
import * as field from "./fields.ts";

/** What an endpoint of one lineage or source is told unless it chooses. */
export const HEALTH_TOPICS = ["stale", "suspect", "faulted"] as const;
/** What an endpoint of the whole service is told unless it chooses. */
export const SERVICE_TOPICS = [...HEALTH_TOPICS, "approval_requested", "approval_decided"] as const;
export const TOPICS = [...SERVICE_TOPICS, "denied", "outcome_unknown"] as const;
export const FORMATS = ["webhook", "slack"] as const;
export type Topic = (typeof TOPICS)[number];

const topics = z.array(z.enum(TOPICS)).min(1).max(TOPICS.length);

export const endpointInput = z.strictObject({
  url: field.target,
  on: topics.optional().describe("By default stale, suspect and faulted."),
  rotateSecret: z
    .boolean()
    .optional()
    .describe("Makes a new secret. The old one signs too, for a day."),
});
export type EndpointInput = z.infer<typeof endpointInput>;

export const endpoint = z
  .object({
    name: z.string(),
    url: z.string(),
    on: z.array(z.enum(TOPICS)),
    pending: field.count,
    disabled: z.boolean().describe("The receiver answered 410. Put the endpoint again to resume."),
    failure: z
      .object({
        attempts: field.ordinal,
        reason: z.string(),
        retryAt: field.time,
        since: field.time.optional(),
        givenUp: field.count.optional(),
      })
      .optional(),
  })
  .meta({ id: "Endpoint" });
export type Endpoint = z.infer<typeof endpoint>;

const failingEndpoint = z
  .object({
    name: z.string(),
    host: z.string().describe("The rest of a receiver's URL is often its secret."),
    since: field.time.optional(),
    reason: z.string().describe("Why the last try failed."),
    disabled: endpoint.shape.disabled,
    pending: field.count.optional().describe("Not known for an endpoint of the whole service."),
    givenUp: field.count.describe("Notifications dropped since it began to fail."),
  })
  .meta({ id: "FailingEndpoint" });
export type FailingEndpoint = z.infer<typeof failingEndpoint>;
export const failingEndpoints = z
  .array(failingEndpoint)
  .optional()
  .describe("Those of its own endpoints that keep failing.");

export const endpointAnswer = z.object({
  endpoint,
  secret: z.string().optional().describe("Shown once."),
});
export type EndpointAnswer = z.infer<typeof endpointAnswer>;
export const endpointList = z.object({ endpoints: z.array(endpoint) });
export type EndpointList = z.infer<typeof endpointList>;

export const serviceEndpointInput = endpointInput.extend({
  on: topics.optional().describe("By default all but denied and outcome_unknown."),
  prefixes: field
    .list(field.name, LIMITS.scopesPerKey)
    .refine((names) => names.length > 0, "must not be empty")
    .optional()
    .describe("Only from the lineages and sources whose names start with one."),
  format: z.enum(FORMATS).optional().describe("`slack` suits Slack's incoming webhooks."),
});
export type ServiceEndpointInput = z.infer<typeof serviceEndpointInput>;

export const serviceEndpoint = z
  .object({
    ...endpoint.pick({ name: true, url: true, on: true, disabled: true }).shape,
    prefixes: z.array(z.string()).optional(),
    format: z.enum(FORMATS),
    failure: z
      .object({ reason: z.string(), since: field.time, givenUp: field.count.optional() })
      .optional()
      .describe("Set while the latest delivery has failed."),
  })
  .meta({ id: "ServiceEndpoint" });
export type ServiceEndpoint = z.infer<typeof serviceEndpoint>;
