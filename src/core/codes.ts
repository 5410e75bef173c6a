/** Why a lease or an effect is denied, and what the caller should do about it. */
export const DENIALS = {
  effect_mismatch: "Send the exact effect that was leased, or take a lease for this one.",
  lease_consumed: "Do not run the effect: this lease has already allowed it once.",
  effect_already_used: "Do not run the effect: its onceKey or its approval has already been used.",
  lease_revoked: "Find out why the lease was revoked before taking another.",
  lineage_faulted:
    "Have an admin run recovery if the lineage is still faulted, then take a new lease.",
  lease_stale: "Read the facts again, publish a new revision, and take a new lease on it.",
  lease_expired: "Take a new lease.",
  dependency_unverified: "Read the suspect facts again or restore their source, then retry.",
  rule_not_met: "Give the effect what the rule asks for, or have an admin change the rule.",
  approval_required:
    "Ask for approval of this effect on this revision, and try again once it is given.",
  approval_refused:
    "Do not run the effect. If it is still wanted, publish a new revision and ask for approval on that.",
  evidence_required: "Read the facts again and send evidence of that read.",
  evidence_invalid: "Read the facts again and send new evidence for this lease.",
  fence_required: "Use prepare or execute: the plain gate cannot give fenced assurance.",
  artifact_stale: "Follow the reconciliation plan, and lease the new revision.",
  artifact_retired: "Publish a new revision if the work is still wanted.",
  completeness_insufficient:
    "Publish a revision whose dependencies were tracked, or ask for less assurance.",
  effect_not_authorized:
    "Lease one of the effects that the revision lists, or publish one that lists this effect.",
} as const;

/** What to do when the one-call gate meets an `Idempotency-Key` without quotes for the second time. */
export const AFTER_BARE_KEY = `${DENIALS.lease_consumed} Here an Idempotency-Key without quotes is allowed once. To have a lost allow given again, write the key in double quotes from the first try on.`;

/** What to do when a read denied. The gate stores no read, so the lineage has not heard of the change. */
export const AFTER_DIFFERING_READ =
  "Observe the fact as it is now, so that what rests on it goes stale. Then publish a new revision, and take a new lease on it.";

export type DenialCode = keyof typeof DENIALS;

const denied = (title: string) => ({ status: 409, title }) as const;

/** Every code that the service answers with. A released code keeps its meaning and status. */
export const CODES = {
  invalid_json: { status: 400, title: "The body is not unambiguous JSON" },
  invalid_request: { status: 400, title: "The request is not valid" },
  unauthorized: { status: 401, title: "A valid key is needed" },
  bad_signature: { status: 401, title: "The webhook's signature does not hold" },
  forbidden: { status: 403, title: "The key may not do this" },
  self_approval: { status: 403, title: "The key cannot approve its own request" },
  route_not_found: { status: 404, title: "No such route" },
  lineage_not_found: { status: 404, title: "No such lineage" },
  source_not_found: { status: 404, title: "No such source" },
  fact_not_found: { status: 404, title: "No such fact" },
  artifact_not_found: { status: 404, title: "No such revision" },
  lease_not_found: { status: 404, title: "No such lease" },
  approval_not_found: { status: 404, title: "No such approval" },
  key_not_found: { status: 404, title: "No such key" },
  rule_not_found: { status: 404, title: "No such rule" },
  adapter_not_found: { status: 404, title: "No such adapter" },
  attempt_not_found: { status: 404, title: "No such attempt" },
  decision_not_found: { status: 404, title: "No such decision" },
  method_not_allowed: { status: 405, title: "The route does not take this method" },
  generation_conflict: { status: 409, title: "The fact is at another generation" },
  event_conflict: { status: 409, title: "The eventId was used for other content" },
  revision_conflict: { status: 409, title: "The artifact is at another revision" },
  idempotency_conflict: { status: 409, title: "The key was used for another request" },
  outcome_conflict: { status: 409, title: "The outcome cannot be recorded" },
  cannot_carry_forward: { status: 409, title: "The revision cannot be carried forward" },
  approval_ended: { status: 409, title: "The approval has ended" },
  too_many_approvals: { status: 409, title: "The lineage has too many open approvals" },
  publisher_unknown: { status: 409, title: "The revision's publisher is not known" },
  cannot_waive: { status: 409, title: "Only a suspect fact can be waived" },
  store_damaged: { status: 409, title: "The store fails SQLite's checks" },
  not_committed: { status: 409, title: "The target did not run the effect" },
  attempt_indeterminate: { status: 409, title: "The effect may or may not have run" },
  attempt_disputed: { status: 409, title: "The target gave contradicting outcomes" },
  no_receipt: { status: 409, title: "The attempt has no receipt" },
  no_attestation: { status: 409, title: "The attempt has no attestation" },
  too_many_signing_keys: { status: 409, title: "No more signing keys can be added" },
  wrong_source_kind: { status: 409, title: "This kind of source does not take the call" },
  cannot_restore: { status: 409, title: "The export cannot be restored" },
  history_incomplete: { status: 409, title: "History does not reach back far enough" },
  attempts_unsettled: { status: 409, title: "The lineage has unsettled attempts" },
  body_too_large: { status: 413, title: "The body is too large" },
  dependency_not_found: { status: 422, title: "A dependency does not exist" },
  invalid_dependency: { status: 422, title: "A dependency cannot be used" },
  read_outside_closure: { status: 422, title: "A read names no fact of the closure" },
  precondition_refused: { status: 422, title: "The adapter cannot keep this precondition" },
  target_not_listed: { status: 422, title: "The adapter does not list the target" },
  weak_token: { status: 422, title: "The token is not a strong ETag" },
  not_fenced: { status: 422, title: "The lease is not fenced" },
  wrong_executor: { status: 422, title: "The adapter runs elsewhere" },
  url_refused: { status: 422, title: "The service may not call this URL" },
  too_many_globs: { status: 422, title: "The source watches too many globs" },
  rate_limited: { status: 429, title: "The key has sent too many requests" },
  internal_error: { status: 500, title: "The service failed" },
  not_configured: { status: 503, title: "The service is not set up" },
  unavailable: { status: 503, title: "Part of the service did not answer" },
  history_backlog: { status: 503, title: "Too much history is waiting for D1" },
  store_too_new: { status: 503, title: "The store was written by a newer version" },

  effect_mismatch: denied("The effect is not the one leased"),
  lease_consumed: denied("The lease has been used"),
  effect_already_used: denied("The onceKey or the approval has been used"),
  lease_revoked: denied("The lease was revoked"),
  lineage_faulted: denied("The lineage is faulted"),
  lease_stale: denied("Something that the lease rests on has changed"),
  lease_expired: denied("The lease has expired"),
  dependency_unverified: denied("A dependency could not be verified"),
  rule_not_met: denied("A rule is not met"),
  approval_required: denied("The effect needs approval"),
  approval_refused: denied("The effect's approval has ended"),
  evidence_required: denied("Evidence of a fresh read is needed"),
  evidence_invalid: denied("The evidence does not hold"),
  fence_required: denied("The lease needs a fenced effect"),
  artifact_stale: denied("The revision is stale"),
  artifact_retired: denied("The revision is retired"),
  completeness_insufficient: denied("The revision's dependencies are not complete enough"),
  effect_not_authorized: denied("The revision does not list this effect"),
} as const;

export type Code = keyof typeof CODES;
