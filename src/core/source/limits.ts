const MIB = 1024 * 1024;
const MINUTE_MS = 60_000;

/** What a source takes in and keeps. */
export const SOURCE_LIMITS = {
  /** A larger push is not parsed, and only its first fields are used. */
  pushBytes: 4 * MIB,
  /** GitHub sends nothing over 25 MB, so a larger body is not even worth a signature check. */
  deliveryBytes: 32 * MIB,
  /** How far a Standard Webhooks timestamp may be from our clock. */
  toleranceMs: 5 * MINUTE_MS,
  signaturesPerDelivery: 16,
  defaultOverlapMs: 24 * 60 * MINUTE_MS,
  overlapMs: 30 * 24 * 60 * MINUTE_MS,
  /** Old secrets that may overlap with the current one. */
  oldSecrets: 3,
  defaultEveryMs: 5 * MINUTE_MS,
  minEveryMs: 1000,
  everyMs: 30 * 24 * 60 * MINUTE_MS,
  defaultHoldMs: 5000,
  minHoldMs: 100,
  holdMs: 30_000,
  /** Holders told in one invocation. The alarm tells the rest. */
  holdersPerStep: 400,
  /** Idle subscribers told in one step of the alarm. */
  idlePerStep: 50,
  /** Passes over idle subscribers that fail. After these they catch up at their next hold. */
  sweepRounds: 12,
  deliveryTimeoutMs: 2000,
  /** Facts of one page of an export, as JSON, so that the page fits in a request. */
  exportBytes: MIB / 2,
  /** The values in the answer to one read. */
  answerChars: 8 * MIB,
  headers: 16,
  headerChars: 4096,
  /** Pushes kept to answer a reader's `at` and to fill gaps. */
  keptPushes: 256,
  /** The file names of one kept push. Beyond this they are used once and forgotten. */
  keptPathBytes: 64 * 1024,
  openGaps: 32,
  globs: 2000,
  wildcardsPerGlob: 12,
  /** Calls to GitHub in one check, redirects included: the Free plan allows 50. */
  githubCalls: 40,
  githubTimeoutMs: 30_000,
} as const;
