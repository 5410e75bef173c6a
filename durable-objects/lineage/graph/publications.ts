import { digest } from "#core/digest.ts";
import { idempotencyConflict, spellingsOf } from "#core/idempotency-key.ts";
import { inserter, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { publications } from "../tables.ts";
import { nextRevisionId } from "./rows.ts";

const selectPublication = selecter(publications, "where idempotency_key = ?");
const insertPublication = inserter(publications);

/**
 * Claims an `Idempotency-Key` for a request that is about to publish.
 *
 * @returns The id of the request's first revision, and whether an earlier try has stored it.
 */
export function claimPublication(
  context: LineageContext,
  idempotencyKey: string | undefined,
  request: unknown,
) {
  const firstRevision = nextRevisionId(context);
  if (idempotencyKey === undefined) return { firstRevision, repeated: false };
  const requestDigest = digest("request", request);
  const [earlier] = spellingsOf(idempotencyKey).flatMap((key) => selectPublication(context, key));
  if (earlier && earlier.requestDigest !== requestDigest) throw idempotencyConflict(idempotencyKey);
  if (earlier) return { firstRevision: earlier.firstRevision, repeated: true };
  insertPublication(context, { idempotencyKey, requestDigest, firstRevision, at: context.now });
  return { firstRevision, repeated: false };
}
