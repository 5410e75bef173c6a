// How a claim that `sync` has published is named and worded. Its sentence is a payload, so no
// decision stores it: whoever shows one to a reader adds it with these functions.

import { quote } from "./problem.ts";
import type { ClaimNote, ClaimRef } from "./schemas/claim.ts";

/** Artifacts of this kind are sentences that a person must look at again, never carried forward. */
export const CLAIM_KIND = "claim";
export const CLAIM_PREFIX = "claim/";

const NAME = /^claim\/([\w-]{1,64})(?:\/\d+)?$/;
const OTHER_CLAIM = /(?<=it depends on |it was replaced by )[\w-]{1,64}/g;

/** Gives a claim's sentence, if it is known. */
export type TextOf = (claim: ClaimRef) => string | undefined;

/** A fact, a revision, a dependency or a change. Any of them may be a claim's. */
export interface Named {
  source?: string | undefined;
  key?: string | undefined;
  id?: string | undefined;
  artifact?: string | undefined;
  revision?: number | undefined;
  claim?: ClaimNote | undefined;
}

/** The claim that this belongs to, going by its name. Only the lineage knows whether there is one. */
export function claimRefOf(named: Named): ClaimRef | undefined {
  const { source, key, artifact, revision, claim } = named;
  if (claim) return { id: claim.id, revision: claim.revision };
  const id = source ? undefined : NAME.exec(key ?? artifact ?? named.id ?? "")?.[1];
  return id === undefined ? undefined : { id, revision };
}

export function sentenceOf(named: Named, textOf: TextOf): string | undefined {
  const ref = claimRefOf(named);
  return ref && textOf(ref);
}

/** A reason names another claim with no revision. It means the one that these blame, if they do. */
export function asBlamedBy(things: Named[], textOf: TextOf): TextOf {
  const blamed = (id: string) => things.find(({ claim }) => claim?.id === id)?.claim?.revision;
  return ({ id, revision = blamed(id) }) => textOf({ id, revision });
}

/** Why a claim does not hold, with the other claims that it names as their sentences. */
export function wordedReason(reason: string, textOf: TextOf): string {
  return reason.replace(OTHER_CLAIM, (id) => {
    const text = textOf({ id });
    return text === undefined ? id : quote(text);
  });
}

/** A change or a suspect fact, with the sentence of the claim that it is about. */
export function worded<Thing extends Named>(thing: Thing, textOf: TextOf): Thing {
  const ref = claimRefOf(thing);
  if (!ref || thing.claim?.text !== undefined) return thing;
  const text = textOf(ref);
  const why = thing.claim?.why && wordedReason(thing.claim.why, textOf);
  return text === undefined ? thing : { ...thing, claim: { ...ref, text, why } };
}
