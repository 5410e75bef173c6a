import { digest, effectDigest } from "#core/digest.ts";

export const DEADLINE = 30_000;
export const SERVICE = { kind: "service" };

const where = { target: "https://shop.example/refunds", operation: "refund" };
const echo = {
  attemptId: "att_1",
  requestDigest: digest("request", 1),
  effectDigest: effectDigest({ ...where, effect: { amount: 25, note: "café" } }),
};

export const committed = (commitId = "one") => ({ ...echo, outcome: "committed", commitId });
export const refused = (reason) => ({ ...echo, outcome: "not_committed", reason });

export const prepared = (precondition = {}) => ({
  ...where,
  id: echo.attemptId,
  lineage: "shop",
  leaseId: "lease_1",
  decisionId: "decision_1",
  artifact: { id: "refund-plan", revision: 1 },
  effectDigest: echo.effectDigest,
  requestDigest: echo.requestDigest,
  closureDigest: digest("closure", 1),
  precondition: {
    adapter: "shop",
    runsIn: "service",
    mechanism: "http_etag",
    replay: "deduplicated",
    remembersForMs: 60_000,
    tokenDigest: digest("token", '"41"'),
    protects: [{ key: "order:42" }],
    coverage: "full",
    unprotectedCount: 0,
    ...precondition,
  },
  state: "prepared",
  sends: 1,
  preparedAt: new Date(0).toISOString(),
  updatedAt: new Date(0).toISOString(),
  deadline: new Date(DEADLINE).toISOString(),
});
