const MIB = 1024 * 1024;

/** The bounds on claims and their checks. */
export const CLAIM_LIMITS = {
  textChars: 4000,
  pathChars: 1024,
  /** Wildcards in one glob. */
  wildcards: 8,
  predicates: 100,
  paths: 100,
  dependencies: 100,
  recordBytes: MIB,
  /** A file that is read whole: a lockfile, a source file, an import. */
  fileBytes: 128 * MIB,
  gitOutputBytes: 1024 * MIB,
  gitMs: 120_000,
  /** Changed files that one claim lists. */
  changedFiles: 200,
  symlinkHops: 16,
  /** Entries of one walk over files that git does not track. */
  diskEntries: 500_000,
  /** Entries of old trees that are kept while changes are explained. */
  cachedTreeEntries: 200_000,
  includedFiles: 64,
  /** Predicates on files that are in progress at once. */
  localChecks: 64,
  defaultWorkers: 8,
  workers: 64,
  defaultTimeoutMs: 30_000,
  timeoutMs: 600_000,
  sqlRows: 10_000,
  lockWaitMs: 90_000,
  /** A lock this old belongs to a process that hung or died. */
  lockAgeMs: 60_000,
  /** Old versions of files that `scan-rules --check` parses. */
  historyBlobs: 500,
} as const;
