export const OPERATIONS_CODES = {
  decision_not_found: { status: 404, title: "No such decision" },
  cannot_restore: { status: 409, title: "The export cannot be restored" },
  history_incomplete: { status: 409, title: "History does not reach back far enough" },
  attempts_unsettled: { status: 409, title: "The lineage has unsettled attempts" },
  rate_limited: { status: 429, title: "The key has sent too many requests" },
} as const;
