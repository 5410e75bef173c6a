import * as z from "zod";
import { valueVersion, versionOfDigest } from "../digest.ts";
import { LIMITS } from "../limits.ts";
import { claimNote } from "./claim.ts";
import * as field from "./fields.ts";

export const FACT_STATUSES = ["current", "suspect", "disputed", "revoked"] as const;
export type FactStatus = (typeof FACT_STATUSES)[number];

export const observationInput = z
  .strictObject({
    key: field.key,
    version: field.givenVersion
      .optional()
      .describe("Left out, it is made from the value or its digest."),
    value: field.jsonValue.optional(),
    digest: field.digestText
      .optional()
      .describe("Sent in place of a value that the service should not hold."),
    status: z
      .enum(["current", "suspect", "revoked"])
      .optional()
      .describe("`suspect`: the fact could not be checked. `revoked`: it is withdrawn."),
    cause: field.note.optional().describe("Why the fact is suspect or revoked."),
    expectedGeneration: field.count.optional(),
    overwrite: z
      .boolean()
      .optional()
      .describe("True stands for whatever generation the fact is at."),
    eventId: field.label.optional(),
    validForMs: field.durationMs(LIMITS.validForMs).optional(),
    observedAt: field.time.optional(),
  })
  .superRefine((input, context) => {
    const refuse = (path: string, message: string) =>
      context.addIssue({ code: "custom", path: [path], message });
    const contents = [input.value, input.digest].filter((given) => given !== undefined).length;
    const isReading = (input.status ?? "current") === "current";
    if (isReading && input.cause !== undefined)
      refuse("cause", "goes with the status suspect or revoked");
    if (input.overwrite && input.expectedGeneration !== undefined)
      refuse("overwrite", "does not go with expectedGeneration: send one or the other");
    if (!isReading && input.version === undefined && contents === 0) {
      if (input.validForMs !== undefined) refuse("validForMs", "goes with a version");
    } else if (input.status === "revoked")
      refuse("status", "a withdrawal takes no version, value or digest");
    else if (contents !== 1) refuse("value", "send either a value or a digest");
  })
  .meta({ id: "ObservationInput" });
export type ObservationInput = z.infer<typeof observationInput>;

/** Fills in a version that was left out. A route calls it too, since an object that still runs older code would not. */
export function withVersion(input: ObservationInput): ObservationInput {
  const { version, value, digest } = input;
  if (version !== undefined || (value === undefined && digest === undefined)) return input;
  return {
    ...input,
    version: digest === undefined ? valueVersion(value) : versionOfDigest(digest),
  };
}

export const factRef = z.strictObject({ source: field.name.optional(), key: field.key });
export type FactRef = z.infer<typeof factRef>;

export const waiver = z
  .object({ ...factRef.shape, until: field.time, reason: z.string(), by: field.actor })
  .meta({ id: "Waiver" });
export type Waiver = z.infer<typeof waiver>;

export const waiverInput = z.strictObject({
  ...factRef.shape,
  forMs: field.durationMs(LIMITS.waiverMs),
  reason: field.note,
});
export type WaiverInput = z.infer<typeof waiverInput>;

export const observation = z
  .object({
    source: z.string().optional(),
    incarnation: z.string().optional(),
    key: z.string(),
    version: z.string(),
    generation: field.count,
    status: z.enum(FACT_STATUSES),
    digest: z.string(),
    value: z.unknown().optional(),
    observedAt: field.time,
    validUntil: field.time.optional(),
    suspectSince: field.time.optional(),
    cause: z.string().optional(),
    waiver: waiver.optional(),
  })
  .meta({ id: "Observation" });
export type Observation = z.infer<typeof observation>;

/** A generation that its fact has left. */
export const pastVersion = z
  .object({
    key: z.string(),
    version: z.string(),
    generation: field.count,
    status: z.literal("past"),
    digest: z.string().optional().describe("Left out if the generation was disputed or revoked."),
    value: z.unknown().optional().describe("While a kept revision pins it, or it is recent."),
  })
  .meta({ id: "PastVersion" });
export type PastVersion = z.infer<typeof pastVersion>;

export const versionAnswer = z.object({ observation: z.union([observation, pastVersion]) });
export type VersionAnswer = z.infer<typeof versionAnswer>;

export const observeAnswer = z.object({
  observation,
  changed: z.boolean().describe("Whether the generation rose."),
  staleCount: field.count,
  faulted: z.boolean(),
});
export type ObserveAnswer = z.infer<typeof observeAnswer>;

export const observationPage = z.object({
  observations: z.array(observation),
  next: field.nextPosition,
});
export type ObservationPage = z.infer<typeof observationPage>;

/** A fact that denies because it could not be verified. */
export const suspectFact = z
  .object({
    ...factRef.shape,
    cause: z.string(),
    since: field.time.optional(),
    claim: claimNote.optional(),
  })
  .meta({ id: "SuspectFact" });
export type SuspectFact = z.infer<typeof suspectFact>;
