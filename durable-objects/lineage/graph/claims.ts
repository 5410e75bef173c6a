import { type Caller, mayRead } from "#core/access.ts";
import type { ClaimNote, ClaimsInput, ClaimTexts } from "#core/schemas/claim.ts";
import {
  CLAIM_KIND,
  CLAIM_PREFIX,
  claimRefOf,
  type Named,
  type TextOf,
} from "#core/synced-claim.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import { contentOf, findRevision, payloadOf } from "./rows.ts";

/** A payload may be large, and an answer may name many claims. */
const TEXT_CHARS = 1000;

const PINNED_BY = `select max(r.revision) from revisions r cross join fact_edges e on e.child = r.id
  where r.artifact = ? and e.fact = ? and e.generation = ?`;
const LAST_BEFORE = "select max(revision) from revisions where artifact = ? and revision < ?";

function findClaim(context: LineageContext, id: string, revision: number | "latest" = "latest") {
  const row = findRevision(context, { id: CLAIM_PREFIX + id, revision });
  return row && contentOf(context, row).kind === CLAIM_KIND ? row : undefined;
}

/** The synced claim that a fact or an artifact belongs to. With a pin, the revision that made it. */
export function claimBehind(
  context: LineageContext,
  named: Named,
  pin?: { fact: number; generation: number },
): ClaimNote | undefined {
  const { id } = claimRefOf(named) ?? {};
  if (id === undefined || !findClaim(context, id)) return undefined;
  const key = CLAIM_PREFIX + id;
  const revision = pin && scalar(context, PINNED_BY, key, pin.fact, pin.generation);
  // The claim's own fact has the reasons of all its predicates.
  const own = findFact(context, { key });
  const why = own?.state === "revoked" ? own.cause : null;
  return { id, revision: revision ?? undefined, why: why ?? undefined };
}

/** The revision of a synced claim that gave way to `by`. Its number need not be one less: a restore leaps. */
export function supersededClaim(
  context: LineageContext,
  artifact: string,
  by: number | null,
): ClaimNote | undefined {
  const claim = claimBehind(context, { artifact });
  return claim && { ...claim, revision: scalar(context, LAST_BEFORE, artifact, by) ?? undefined };
}

/** A key that may not read payloads gets no sentence. */
export function textsFor(context: LineageContext, caller: Caller): TextOf {
  return ({ id, revision }) => {
    const row = mayRead(caller, context.name) && findClaim(context, id, revision);
    const payload: unknown = row && JSON.parse(payloadOf(context, row) || "null");
    const text = payload instanceof Object && "text" in payload ? payload.text : undefined;
    if (typeof text !== "string") return undefined;
    const letters = [...text];
    return letters.length > TEXT_CHARS ? `${letters.slice(0, TEXT_CHARS).join("")}…` : text;
  };
}

export function readClaims(
  context: LineageContext,
  { claims }: ClaimsInput,
  caller: Caller,
): ClaimTexts {
  const textOf = textsFor(context, caller);
  return { texts: claims.map((claim) => textOf(claim) ?? null) };
}
