import { digest } from "./digest.ts";
import { HEARD } from "./heard.ts";
import { idempotencyConflict, isRequestId } from "./idempotency-key.ts";
import { LIMITS } from "./limits.ts";
import { invalidField, quote, Refusal } from "./problem.ts";
import type { FactStatus, Observation, ObservationInput } from "./schemas/observation.ts";
import { withVersion } from "./schemas/observation.ts";
import { optionalTimestamp, timestamp } from "./time.ts";

/** What a lineage or a source keeps about a fact. */
export interface FactState {
  version: string;
  digest: string;
  generation: number;
  /** A lapse writes nothing, so a `current` fact may be suspect by now: ask {@link factStatus}. */
  state: FactStatus;
  observedAt: number;
  validForMs: number | null;
  /** When suspicion began or will begin. */
  doubtAt: number | null;
  cause: string | null;
}

export const LAPSED = "It was not read again before its validity ran out.";

/** The cause of suspicion after a fenced commit or a 412. */
export const MOVED = "A fenced effect showed that its record has moved. Read it again.";
/** The cause of suspicion after a write of other content was refused. */
export const CHANGE_REFUSED = "A change to it was sent and refused. Read it again.";

const HEARD_CAUSES = [MOVED, CHANGE_REFUSED, ...Object.values(HEARD)];

/** Whether a fact is suspect because a change was heard of. No waiver covers that. */
export function changeWasHeard({ cause }: { cause?: string | null | undefined }): boolean {
  return HEARD_CAUSES.some((start) => cause?.startsWith(start));
}

/**
 * What a refused observation makes of a fact, if anything. A waiver says that nothing is known
 * against a suspect fact. Once other content was offered for it, that is untrue.
 */
export function afterRefusal(
  fact: FactState,
  input: ObservationInput,
  now: number,
): FactState | undefined {
  if (factStatus(fact, now) !== "suspect" || changeWasHeard(fact)) return undefined;
  // Its date may be the reason that it was refused.
  const { content, status } = toWrite({ ...input, observedAt: undefined }, now);
  const contradicts = content
    ? content.version !== fact.version || content.digest !== fact.digest
    : status === "revoked";
  return contradicts ? suspect(fact, CHANGE_REFUSED, now) : undefined;
}

/**
 * Keeps a fact that has {@link MOVED} from returning to its generation. Even a reading of the same
 * content starts a new one, so that what was pinned before the move goes stale.
 */
export function afterMove(before: FactState | undefined, step: Transition): Transition {
  const { fact } = step;
  if (before?.cause !== MOVED || fact.generation !== before.generation) return step;
  if (fact.state !== "current") return { ...step, fact: { ...fact, cause: MOVED } };
  return { kind: "changed", fact: { ...fact, generation: fact.generation + 1 } };
}

export function factStatus(fact: Pick<FactState, "state" | "doubtAt">, now: number): FactStatus {
  return fact.state === "current" && fact.doubtAt !== null && fact.doubtAt <= now
    ? "suspect"
    : fact.state;
}

/** Whether nothing that pins this generation can ever be fresh. */
export function isOutdated(fact: Pick<FactState, "generation" | "state">, pinned: number): boolean {
  return fact.generation !== pinned || fact.state === "disputed" || fact.state === "revoked";
}

export function describeFact(key: string, fact: FactState, now: number): Observation {
  const status = factStatus(fact, now);
  return {
    key,
    version: fact.version,
    generation: fact.generation,
    status,
    digest: fact.digest,
    observedAt: timestamp(fact.observedAt),
    validUntil: status === "current" ? optionalTimestamp(fact.doubtAt) : undefined,
    suspectSince: status === "suspect" ? optionalTimestamp(fact.doubtAt) : undefined,
    cause: fact.cause ?? (status === "suspect" ? LAPSED : undefined),
  };
}

/** An observation with its content reduced to a digest and its time checked. */
export interface Write {
  key: string;
  content: { version: string; digest: string } | null;
  status: "current" | "suspect" | "revoked";
  cause: string | null;
  expectedGeneration: number | undefined;
  /** Stands for the generation that the fact is at. */
  overwrite?: boolean | undefined;
  validForMs: number | undefined;
  /** Undefined means on arrival, which is after everything that came before. */
  observedAt: number | undefined;
}

export function toWrite(input: ObservationInput, now: number): Write {
  const observedAt = input.observedAt === undefined ? undefined : Date.parse(input.observedAt);
  if (observedAt !== undefined && observedAt > now + LIMITS.clockSkewMs) {
    throw invalidField("observedAt", `is in the future: the service's time is ${timestamp(now)}`);
  }
  const { key, version, expectedGeneration, overwrite, validForMs } = withVersion(input);
  return {
    key,
    content:
      version === undefined
        ? null
        : { version, digest: input.digest ?? digest("value", input.value) },
    status: input.status ?? "current",
    cause: input.cause ?? null,
    expectedGeneration,
    overwrite,
    validForMs,
    observedAt: observedAt === undefined ? undefined : Math.min(observedAt, now),
  };
}

/** What an `eventId` is bound to. */
export function eventDigest({ key, content, status }: Write): string {
  return digest("observation", { key, content, status });
}

export interface Transition {
  /** `unchanged` needs no write. The generation rose unless it is that, `confirmed` or `suspect`. */
  kind: "unchanged" | "confirmed" | "suspect" | "created" | "changed" | "disputed" | "revoked";
  fact: FactState;
}

/** What a write makes of a fact. Throws a {@link Refusal} if it may not be taken. */
export function applyWrite(fact: FactState | undefined, write: Write, now: number): Transition {
  const { content, status } = write;
  if (!fact) {
    if (!content)
      throw new Refusal(
        "fact_not_found",
        `There is no fact ${quote(write.key)}. Observe it first.`,
      );
    if (write.expectedGeneration) throw conflict(write, undefined);
    return { kind: "created", fact: newGeneration(1, content, write, now) };
  }
  const sameContent =
    !content || (content.version === fact.version && content.digest === fact.digest);
  if (sameContent && status === "current") return afterMove(fact, confirm(fact, write, now));
  const alreadySo = status === "revoked" ? fact.state === "revoked" : fact.state !== "current";
  if (sameContent && alreadySo) return { kind: "unchanged", fact };
  if (!write.overwrite && write.expectedGeneration !== fact.generation) throw conflict(write, fact);

  const generation = fact.generation + 1;
  const spoiled = { generation, observedAt: write.observedAt ?? now, doubtAt: null };
  if (status === "revoked") {
    return { kind: "revoked", fact: { ...fact, ...spoiled, state: "revoked", cause: write.cause } };
  }
  if (sameContent) return { kind: "suspect", fact: suspect(fact, write.cause, now) };
  if (content.version === fact.version) {
    const cause = "One version was seen with two contents. Only a new version clears this.";
    return {
      kind: "disputed",
      fact: { ...fact, ...content, ...spoiled, state: "disputed", cause },
    };
  }
  return { kind: "changed", fact: newGeneration(generation, content, write, now) };
}

/** A fact that could not be checked. Suspicion dates from now, so no earlier read clears it. */
export function suspect(fact: FactState, cause: string | null, now: number): FactState {
  return { ...fact, state: "suspect", doubtAt: now, cause: cause ?? "It could not be checked." };
}

function newGeneration(
  generation: number,
  content: { version: string; digest: string },
  write: Write,
  now: number,
): FactState {
  const observedAt = write.observedAt ?? now;
  const validForMs = write.validForMs ?? null;
  const doubtAt = validForMs === null ? null : observedAt + validForMs;
  const fact: FactState = {
    ...content,
    generation,
    state: "current",
    observedAt,
    validForMs,
    doubtAt,
    cause: null,
  };
  return write.status === "suspect" ? suspect(fact, write.cause, now) : fact;
}

function confirm(fact: FactState, write: Write, now: number): Transition {
  const unchanged: Transition = { kind: "unchanged", fact };
  const status = factStatus(fact, now);
  if (status === "disputed" || status === "revoked") return unchanged;
  const notBefore = status === "suspect" ? (fact.doubtAt ?? now) + 1 : fact.observedAt;
  if (write.observedAt !== undefined && write.observedAt < notBefore) return unchanged;

  const observedAt = write.observedAt ?? now;
  const validForMs = write.validForMs ?? fact.validForMs;
  const doubtAt = validForMs === null ? null : observedAt + validForMs;
  if (status === "current" && doubtAt === fact.doubtAt) return unchanged;
  return {
    kind: "confirmed",
    fact: { ...fact, state: "current", observedAt, validForMs, doubtAt, cause: null },
  };
}

function conflict({ key, expectedGeneration }: Write, fact: FactState | undefined): Refusal {
  const currentGeneration = fact?.generation ?? 0;
  const sent =
    expectedGeneration === undefined
      ? "no expectedGeneration"
      : `expectedGeneration ${expectedGeneration}`;
  return new Refusal(
    "generation_conflict",
    `${quote(key)} is at generation ${currentGeneration}, and the write has ${sent}. ` +
      `Read the fact again, then write with expectedGeneration ${currentGeneration}.`,
    { key, currentGeneration, currentVersion: fact?.version },
  );
}

/** Refuses an `eventId` that was first seen with other content. */
export function eventConflict(eventId: string): Refusal {
  if (isRequestId(eventId)) return idempotencyConflict();
  return new Refusal(
    "event_conflict",
    `The eventId ${quote(eventId)} was used for another key, version or content. Give each event its own id.`,
  );
}
