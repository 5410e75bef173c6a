const KIB = 1024;
const SECOND_MS = 1000;
const HOUR_MS = 3600 * SECOND_MS;
const DAY_MS = 24 * HOUR_MS;

/** What a request may hold. docs/limits.md lists the same figures, and a test compares the two. */
export const LIMITS = {
  bodyBytes: 1024 * KIB,
  /** A value, a payload or an effect, in canonical form. */
  valueBytes: 256 * KIB,
  /** Arrays and objects inside one value. */
  nestingLevels: 64,
  nameChars: 128,
  /** Fact keys, artifact ids and every other identifier that a caller chooses. */
  keyChars: 512,
  versionChars: 256,
  targetChars: 2048,
  noteChars: 2000,
  dependencies: 1000,
  effects: 100,
  reads: 1000,
  batchItems: 1000,
  /** Sources that the closure of one revision may rest on: each costs a subrequest to hold. */
  sourcesPerClosure: 32,
  scopesPerKey: 64,
  pageItems: 1000,
  defaultPageItems: 100,
  /** Facts that one denial names. */
  namedFacts: 20,
  defaultLeaseMs: 30 * SECOND_MS,
  leaseMs: HOUR_MS,
  validForMs: 3650 * DAY_MS,
  waiverMs: DAY_MS,
  /** Events that may wait for D1 before writes that add work are refused. */
  outboxEvents: 100_000,
  /** How far ahead of the service's clock a caller's timestamp may be. */
  clockSkewMs: 5 * SECOND_MS,
} as const;

export const DIGEST_PATTERN = /^sha256:[0-9a-f]{64}$/;
