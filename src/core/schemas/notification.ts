import * as z from "zod";
import * as field from "./fields.ts";

export const TOPICS = ["stale", "suspect", "faulted"] as const;
export type Topic = (typeof TOPICS)[number];

export const endpointInput = z.strictObject({
  url: field.target,
  on: z.array(z.enum(TOPICS)).min(1).max(TOPICS.length).optional().describe("All by default."),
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
      .object({ attempts: field.ordinal, reason: z.string(), retryAt: field.time })
      .optional(),
  })
  .meta({ id: "Endpoint" });
export type Endpoint = z.infer<typeof endpoint>;

export const endpointAnswer = z.object({
  endpoint,
  secret: z.string().optional().describe("Shown once."),
});
export type EndpointAnswer = z.infer<typeof endpointAnswer>;
export const endpointList = z.object({ endpoints: z.array(endpoint) });
export type EndpointList = z.infer<typeof endpointList>;
