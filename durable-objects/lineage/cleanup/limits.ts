const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** The least time that a lineage keeps what is finished. docs/storage.md lists the same figures. */
export const KEPT_MS = {
  /** From its expiry. */
  unusedLease: HOUR_MS,
  /** From its expiry. Its outcome can be reported, and its `Idempotency-Key` holds, for this long. */
  consumedLease: DAY_MS,
  /** From its retirement, or from when it went stale. A publication's `Idempotency-Key` holds as long. */
  revision: 7 * DAY_MS,
  eventId: 30 * DAY_MS,
  abandonedRestore: DAY_MS,
} as const;

/** How often a lineage looks for something to drop, at most. */
export const SWEEP_EVERY_MS = { leases: HOUR_MS, graph: DAY_MS } as const;

/** The generations of a fact whose versions are kept although nothing pins them. */
export const KEPT_GENERATIONS = 100;
