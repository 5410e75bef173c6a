import { bug, LINEAGE } from "./bug.mjs";

/** Approvals, and retries of an effect whose outcome is not known. */
export const APPROVALS = [
  bug("promise 7", "check no approval", `${LINEAGE}/gate/gate-order.ts`, "  unapproved,\n", "", { needs: ["approvals"] }),
  bug("promise 7", "let a replan escape its approval", `${LINEAGE}/gate/load.ts`, "wasAskedFor(context, effectDigest)", "false", { needs: ["approvals"] }),
  bug("promise 7", "never use an approval up", `${LINEAGE}/gate/record.ts`, "if (passed.approval) useApproval(", "if (false) useApproval(", { needs: ["approvals"] }),
  bug("promise 7", "allow on an approval that has ended", `${LINEAGE}/gate/gate-order.ts`, "} else if (!isOpen(approval.state)) {", "} else if (false) {", { needs: ["approvals"] }),
  bug("promise 7", "count the calling key as an approver", `${LINEAGE}/gate/gate-order.ts`, "id !== user", "true", { needs: ["approvals"] }),
  bug("promise 7", "let the asker approve", `${LINEAGE}/approvals/answer.ts`, "    requireOtherKey(record, caller);\n", "", { needs: ["approvals"] }),
  bug("promise 7", "count one approver twice", `${LINEAGE}/approvals/answer.ts`, "record.approvedBy.some(({ id }) => id === caller.id)", "false", { needs: ["rules"] }),
  bug("promise 7", "free an approval on the agent's word", `${LINEAGE}/leases/outcome.ts`, "approval && wordCounts", "approval", { needs: ["approvals"] }),
  bug("promise 7", "forget in a restore which effects need approval", `${LINEAGE}/backup/replay.ts`, "recallApproval(context, approvalRecord.parse(data.approval));", "", { needs: ["approvals", "restores"] }),
  bug("promise 1", "retry when the target has forgotten the key", `${LINEAGE}/gate/gate-order.ts`, "now < usage.retry.until", "true", { needs: ["retries"] }),
  bug("promise 1", "let any key retry", `${LINEAGE}/gate/gate-order.ts`, "inTime && call.caller.id === consumedBy", "inTime", { needs: ["retries"] }),
  bug("promise 1", "retry an effect whose outcome is known", `${LINEAGE}/gate/gate-order.ts`, " && (outcome ?? \"unknown\") === \"unknown\"", "", { needs: ["retries"] }),
  bug("promise 1", "free a onceKey on the agent's word after a retry", `${LINEAGE}/leases/outcome.ts`, "ruleOnceKey || retries", "ruleOnceKey", { needs: ["retries"] }),
  bug("promise 1", "let the agent declare retries under an approval", `${LINEAGE}/gate/record.ts`, "approval || ruleOnceKey ? undefined : call.deduplicatesForMs", "call.deduplicatesForMs", { needs: ["retries", "approvals"] }),
];
