export const FENCING_CODES = {
  adapter_not_found: { status: 404, title: "No such adapter" },
  attempt_not_found: { status: 404, title: "No such attempt" },
  not_committed: { status: 409, title: "The target did not run the effect" },
  attempt_indeterminate: { status: 409, title: "The effect may or may not have run" },
  attempt_disputed: { status: 409, title: "The target gave contradicting outcomes" },
  no_receipt: { status: 409, title: "The attempt has no receipt" },
  too_many_signing_keys: { status: 409, title: "No more signing keys can be added" },
  precondition_refused: { status: 422, title: "The adapter cannot keep this precondition" },
  target_not_listed: { status: 422, title: "The adapter does not list the target" },
  weak_token: { status: 422, title: "The token is not a strong ETag" },
  not_fenced: { status: 422, title: "The lease is not fenced" },
  wrong_executor: { status: 422, title: "The adapter runs elsewhere" },
} as const;
