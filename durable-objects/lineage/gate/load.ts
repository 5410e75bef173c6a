import type { AcquireInput } from "#core/calls/lineage.ts";
import { canonicalJson, effectDigest } from "#core/digest.ts";
import { isListed } from "#core/fencing/listed-effect.ts";
import { tokenDigest } from "#core/fencing/wire.ts";
import { idempotencyConflict } from "#core/idempotency-key.ts";
import { LIMITS } from "#core/limits.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { remembered } from "#platform/object/remembered.ts";
import { selecter } from "#platform/object/statements.ts";
import { approvalFor, hasApprovals, wasAskedFor } from "../approvals/rows.ts";
import { sendsAgainst } from "../attempts/protected-facts.ts";
import { requestKeysLike, requestUse } from "../backup/used-requests.ts";
import type { LineageContext } from "../context.ts";
import { changesIn } from "../graph/changes.ts";
import { needsOf } from "../graph/closure.ts";
import { doubtsIn } from "../graph/doubts.ts";
import { contentOf, refOf, requireRevision, retiredAt, revisionById } from "../graph/rows.ts";
import { statusesOf } from "../graph/statuses.ts";
import type { Need } from "../holds/book.ts";
import { findLease, leaseIdOf, onceKeyUse } from "../leases/rows.ts";
import { unsettledLease } from "../leases/unsettled.ts";
import { settingsOf, stateOf } from "../state.ts";
import { type ContentRow, type LeaseRow, leases, type RevisionRow } from "../tables.ts";
import type { Call, Case, Standing, Step, Terms } from "./case.ts";
import { differingReads, differingToken } from "./reads.ts";
import { loadRuling } from "./rules.ts";

/** The revision that a decision is about, and the holds that the decision needs. */
export interface Subject {
  row: RevisionRow;
  content: ContentRow;
  needs: Need[];
}

/** A lease that exists. Its row holds its terms. */
export interface Presented extends Subject {
  lease: LeaseRow;
  terms: LeaseRow;
}

/** A request for a new lease. */
export interface Requested extends Subject {
  lease: undefined;
  terms: Terms & Pick<LeaseRow, "revision" | "ttlMs" | "reference" | "requestKey">;
}

/** A case, with the rows that record.ts needs to write its result. */
export type Loaded<S extends Step, Rows = Presented | Requested> = Case & { step: S; rows: Rows };

const REMEMBERED_CONTENTS = 1000;

/** Contents never change, so they can be kept. A revision's row, with its stale mark, is always read. */
const contents = remembered((_: LineageContext) => new Map<string, ContentRow>());
const selectByRequest = selecter(leases, "where request_key = ?");

function contentFor(context: LineageContext, row: RevisionRow): ContentRow {
  const known = contents(context);
  const name = `${row.revision}/${row.artifact}`;
  const content = known.get(name) ?? contentOf(context, row);
  if (known.size >= REMEMBERED_CONTENTS) known.clear();
  known.set(name, content);
  return content;
}

function subjectOf(context: LineageContext, row: RevisionRow, dead = false): Subject {
  const content = contentFor(context, row);
  // A stale revision and a dead lease are denied for good, so neither needs a hold.
  return { row, content, needs: dead || row.cause !== null ? [] : needsOf(context, content) };
}

export function loadRevision(context: LineageContext, ref: RevisionRef): Subject {
  return subjectOf(context, requireRevision(context, ref));
}

export function loadLease(context: LineageContext, lease: LeaseRow): Presented {
  const row = revisionById(context, lease.revision);
  return { ...subjectOf(context, row, lease.death !== null), lease, terms: lease };
}

/** Loads a lease only to show it, which takes no holds. */
export function loadToShow(context: LineageContext, lease: LeaseRow): Presented {
  const row = revisionById(context, lease.revision);
  return { row, content: contentFor(context, row), needs: [], lease, terms: lease };
}

/** Finds the lease that an earlier try of this request was given. Without one, the request is new. */
export function loadRequest(
  context: LineageContext,
  subject: Subject,
  input: AcquireInput,
  { caller, callId }: Call,
  precondition: BoundPrecondition | null = null,
): Presented | Requested {
  const key = input.idempotencyKey ?? callId;
  // The prefix keeps a callId from meeting an Idempotency-Key, or another caller's callId.
  const prefix = input.idempotencyKey === undefined ? `call/${caller.id}` : "key";
  const terms = {
    revision: subject.row.id,
    effectDigest: effectDigest(input),
    target: input.target,
    operation: input.operation,
    assurance: input.assurance ?? "declared",
    ttlMs: input.ttlMs ?? LIMITS.defaultLeaseMs,
    onceKey: input.onceKey ?? null,
    reference: input.reference ?? null,
    authority: input.authority ?? null,
    precondition,
    requestKey: key === undefined ? null : `${prefix}/${key}`,
  };
  const [lease] = requestKeysLike(terms.requestKey).flatMap((one) => selectByRequest(context, one));
  if (key === undefined || !lease) {
    requireOutboxRoom(context);
    return { ...subject, lease: undefined, terms };
  }
  const { requestKey } = lease;
  const onceKey = terms.onceKey ?? (lease.usage?.ruleOnceKey ? lease.onceKey : null);
  if (canonicalJson({ ...lease, ...terms, onceKey, requestKey }) !== canonicalJson(lease))
    throw idempotencyConflict(key);
  return { ...subject, lease, terms: lease };
}

/** The lease with which `decisionId` took this request's approval or onceKey, if it had the same terms. */
export function loadEarlierUse(
  context: LineageContext,
  { rows, onceKey, approval }: Loaded<Step, Requested>,
  decisionId: string | undefined,
): Presented | undefined {
  if (decisionId === undefined) return undefined;
  let lease: LeaseRow | undefined;
  if (approval?.leaseId !== undefined) lease = findLease(context, approval.leaseId);
  else if (onceKey !== null) lease = unsettledLease(context, onceKey, decisionId);
  if (lease?.decisionId !== decisionId || lease.onceKey !== onceKey) return undefined;
  const names = ["revision", "effectDigest", "assurance"] as const;
  const same = names.every((name) => lease[name] === rows.terms[name]);
  return same ? { ...rows, lease, terms: lease } : undefined;
}

/** What the rows say without a walk of the closure. A stale revision's changes are left unnamed. */
export function loadStanding(
  context: LineageContext,
  { row, lease, terms }: Presented | Requested,
  onceKey = terms.onceKey,
): Standing {
  const { epoch, faultDetail } = stateOf(context);
  return {
    now: context.now,
    artifact: refOf(row),
    lease,
    epoch,
    fault: faultDetail,
    retiredAt: retiredAt(context, row),
    changed: row.cause === null ? undefined : [],
    differingReads: [],
    onceKeyUse: onceKeyUse(context, onceKey),
  };
}

/** Gathers all that `decide` needs. Call it inside the transaction that records the decision. */
export function loadCase<S extends Step, Rows extends Presented | Requested>(
  context: LineageContext,
  step: S,
  rows: Rows,
  call: Call,
): Loaded<S, Rows> {
  const { row, content, lease, terms } = rows;
  const { effect, token, reads = [] } = call;
  const ruling = loadRuling(context, step, rows, call);
  const demands = ruling?.demands ?? {};
  // A used lease has taken its onceKey, and a later rule cannot give it another.
  const onceKey = lease?.decisionId ? terms.onceKey : (demands.onceKey ?? terms.onceKey);
  // Invalidation passes a dormant revision by, so its mark may be missing. No open lease rests on one.
  const isStale =
    row.cause !== null || (!lease && row.dormant && statusesOf(context, [row])(row) === "stale");
  // The closure is walked only for what a denial could name. A stale revision is denied either way.
  const changed = isStale ? (lease?.death ? [] : changesIn(context, row)) : undefined;
  const { suspect, waivers } = isStale
    ? { suspect: [], waivers: [] }
    : doubtsIn(context, content, { waivable: terms.assurance === "declared" });
  const fenced =
    terms.precondition && !isStale
      ? sendsAgainst(context, row.id, terms, lease?.decisionId ?? null)
      : undefined;
  return Object.assign(loadStanding(context, rows, onceKey), {
    step,
    rows,
    call,
    terms,
    leaseId: lease && leaseIdOf(lease),
    closureDigest: content.closureDigest,
    completeness: content.completeness,
    changed: changed ?? fenced?.changed,
    differingReads: differingReads(context, row, reads).concat(
      differingToken(context, row, terms.precondition),
    ),
    suspect: fenced ? [...suspect, ...fenced.suspect].slice(0, LIMITS.namedFacts) : suspect,
    requestUse: lease ? undefined : requestUse(context, content, terms),
    waivers,
    effectListed:
      content.effectDigests === null || isListed(content.effectDigests, { ...terms, onceKey }),
    // A new lease takes its digest from this very effect.
    effectMatches:
      !lease || effect === undefined || effectDigest({ ...lease, effect }) === lease.effectDigest,
    tokenMatches: token === undefined || tokenDigest(token) === terms.precondition?.tokenDigest,
    maxEvidenceAgeMs: settingsOf(context).maxEvidenceAgeMs,
    ruling,
    demands,
    onceKey,
    ...loadApproval(context, content.closureDigest, terms.effectDigest),
  });
}

function loadApproval(context: LineageContext, closureDigest: string, effectDigest: string) {
  if (!hasApprovals(context)) return { approval: undefined, approvalAsked: false };
  const approval = approvalFor(context, { closureDigest, effectDigest })?.record;
  return { approval, approvalAsked: approval !== undefined || wasAskedFor(context, effectDigest) };
}
