import { bug, LINEAGE } from "./bug.mjs";

/** The gate and its leases. */
export const GATE = [
  bug(
    "promise 1",
    "consume without writing",
    `${LINEAGE}/gate/record.ts`,
    "const used = {",
    "if (passed.step !== 'prepare') return allow(context, 'gate.allowed', passed, lease, decisionId); const used = {",
  ),
  bug(
    "promise 1",
    "let another call in between loading and deciding",
    `${LINEAGE}/holds/under-holds.ts`,
    "const loaded = load();",
    "const loaded = load(); await undefined;",
    { needs: ["together"] },
  ),
  bug(
    "promise 1",
    "replay an allow to any call",
    `${LINEAGE}/gate/gate-order.ts`,
    "call.callId === lease.callId",
    "call.callId !== undefined",
  ),
  bug(
    "promise 1",
    "replay an allow to any Idempotency-Key",
    `${LINEAGE}/gate/calls.ts`,
    'requestIdOf("gate", idempotencyKey)',
    'requestIdOf("gate", idempotencyKey && "any")',
  ),
  bug(
    "promise 1",
    "replay the one-call gate to a bare Idempotency-Key",
    `${LINEAGE}/gate/calls.ts`,
    "isQuoted(idempotencyKey)",
    "true",
  ),
  bug(
    "promise 1",
    "take a quoted Idempotency-Key for another than the bare one",
    `${LINEAGE}/backup/used-requests.ts`,
    '!requestKey.startsWith("key/")',
    "true",
  ),
  bug(
    "promise 1",
    "free a onceKey on an unknown outcome",
    `${LINEAGE}/leases/outcome.ts`,
    'outcome === "failed_no_effect"',
    'outcome !== "done"',
  ),
  bug(
    "promise 1",
    "revoke only the newest of all leases",
    `${LINEAGE}/leases/revoke.ts`,
    "set death = ?2 where",
    "set death = ?2 where id = (select max(id) from leases) and",
    { needs: ["revocations"] },
  ),
  bug(
    "promise 4",
    "revive leases after recovery",
    `${LINEAGE}/gate/gate-order.ts`,
    "lease.epoch === epoch",
    "true",
  ),
  bug("settling", "always deny", `${LINEAGE}/gate/gate-order.ts`, "if (effectListed) return;", ""),
];
