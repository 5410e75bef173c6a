import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { digest } from "#core/digest.ts";
import { parseJson } from "#core/json.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import { ClaimError, messageOf } from "../errors.ts";
import { claimId, commitId, digestText, onePath, words } from "../predicates/fields.ts";
import { definitionOf, type Predicate, predicateSchema } from "../predicates/index.ts";
import { fieldsOf, hasConflictMarkers } from "../text.ts";
import { recordPath } from "./paths.ts";

export const STORE_FORMAT = 1;

export const sourceSchema = z.strictObject({
  /** Absent when the source is no file of the repository, such as a ticket or a meeting. */
  path: z.optional(onePath),
  line: z.optional(z.int().check(z.minimum(1))),
  /** The sentence at that line, by which it is found again after lines have moved. */
  quote: z.optional(words(CLAIM_LIMITS.textChars)),
  label: z.optional(words()),
});

export const authored = {
  text: words(CLAIM_LIMITS.textChars),
  confidence: z.optional(z.number().check(z.minimum(0), z.maximum(1))),
};

const recordSchema = z.strictObject({
  format: z.literal(STORE_FORMAT),
  id: claimId,
  ...authored,
  source: z.optional(sourceSchema),
  while: z.array(predicateSchema).check(z.maxLength(CLAIM_LIMITS.predicates)),
  /** Each with the identity that the other claim had when this one was pinned. */
  dependsOn: z.optional(
    z
      .array(z.strictObject({ id: claimId, digest: digestText }))
      .check(z.maxLength(CLAIM_LIMITS.dependencies)),
  ),
  pinnedAt: z.iso.datetime(),
  /** `valid` and `suspect` are what one check saw, and so are not stored. */
  state: z.enum(["proposed", "verified", "stale", "invalidated", "superseded"]),
  reason: z.optional(z.string()),
  changed: z.optional(z.array(z.string())),
  since: z.optional(commitId),
  supersededBy: z.optional(claimId),
});

/** A claim as its file holds it. */
export type ClaimRecord = z.infer<typeof recordSchema>;
export type Source = z.infer<typeof sourceSchema>;

const { localeError } = english();

/** Parses with a schema, and throws an error that names the field. */
export function parseWith<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = schema.safeParse(value, { error: localeError }).error?.issues ?? error.issues;
  const field = issue?.path.join(".");
  throw new Error(field ? `${field}: ${issue?.message}` : issue?.message);
}

export function refuseNewer(path: string, value: unknown): void {
  const { format } = fieldsOf(value);
  if (typeof format !== "number" || format <= STORE_FORMAT) return;
  const message = `${path} has format ${format}, which a newer stillholds wrote. Upgrade to read it.`;
  throw new ClaimError("store_newer", message);
}

export function damaged(path: string, problem: string): ClaimError {
  const advice = "Mend it, or restore it with git. Nothing was changed.";
  return new ClaimError("store_damaged", `${path} is damaged (${problem}). ${advice}`);
}

export function parseRecord(id: string, bytes: Buffer): ClaimRecord {
  const path = recordPath(id);
  const text = decodeText(bytes);
  try {
    const value = parseJson(text);
    refuseNewer(path, value);
    const record = parseWith(recordSchema, value);
    if (record.id !== id) throw new Error(`it holds the id ${record.id}`);
    if (record.while.length === 0 && !record.dependsOn?.length)
      throw new Error("it has no evidence");
    const loose = record.while.find((each) => !isPinned(each) && !definitionOf(each).pinIsOptional);
    if (loose) throw new Error(`its ${loose.type} has no pin`);
    return record;
  } catch (error) {
    if (error instanceof ClaimError) throw error;
    throw damaged(path, hasConflictMarkers(text) ? "merge-conflict markers" : messageOf(error));
  }
}

/** Going through the schema fixes the order of fields, and proves that it can be read back. */
export function serialize(record: ClaimRecord): string {
  const text = `${JSON.stringify(parseWith(recordSchema, record), null, 2)}\n`;
  if (Buffer.byteLength(text) <= CLAIM_LIMITS.recordBytes) return text;
  throw new ClaimError("invalid_claim", `The claim is over ${CLAIM_LIMITS.recordBytes} bytes.`);
}

export const isPinned = (predicate: Predicate) =>
  !definitionOf(predicate).pin || ("pin" in predicate && predicate.pin !== undefined);

/** Fields of a pin that say how the evidence was reached, and not what it is. */
const INCIDENTAL = new Set([
  "commit",
  "uncommitted",
  "untracked",
  "outerDigest",
  "partial",
  "method",
  "etag",
  "lastModified",
  "via",
  "at",
  "shown",
]);

/** The same for two predicates that watch the same thing and pinned the same content. */
export function predicateIdentity(predicate: Predicate): string {
  const pin = Object.entries(fieldsOf("pin" in predicate ? predicate.pin : undefined));
  const content = pin.filter(([name]) => !INCIDENTAL.has(name));
  return digest("predicate", { ...predicate, pin: Object.fromEntries(content) });
}

const identities = new WeakMap<ClaimRecord, string>();

/** Changes when a claim says something else, or rests on other evidence. */
export function identity(record: ClaimRecord): string {
  const { text, while: predicates, dependsOn = [] } = record;
  const known =
    identities.get(record) ??
    digest("claim", { text, while: predicates.map(predicateIdentity), dependsOn });
  identities.set(record, known);
  return known;
}
