import { LIMITS } from "../limits.ts";

const KIB = 1024;
const DAY_MS = 86_400_000;

/** The bounds on fenced effects. docs/fenced-effects.md lists the same figures. */
export const FENCING_LIMITS = {
  /** The largest effect, and room for the fields around it. */
  requestBytes: LIMITS.valueBytes + 64 * KIB,
  answerBytes: 64 * KIB,
  /** Leaves room for the rest of the answer. */
  resultBytes: 60 * KIB,
  tokenChars: 512,
  defaultTimeoutMs: 5000,
  timeoutMs: 30_000,
  /** How often one effect may leave. After that, recovery only resolves. */
  sends: 8,
  /** After this, an attempt with no result is marked `indeterminate`. */
  resultWithinMs: 60_000,
  /** How long the object keeps a finished attempt. History keeps it after that. */
  keepFinishedMs: 7 * DAY_MS,
  targetsPerAdapter: 200,
  factsPerTarget: 100,
  headersPerAdapter: 16,
  defaultRememberMs: 7 * DAY_MS,
  rememberMs: 3650 * DAY_MS,
} as const;
