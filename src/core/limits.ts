const KIB = 1024;
const MIB = 1024 * KIB;
const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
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
  /** How long a target may be said to remember an idempotency key. */
  deduplicatesForMs: 30 * DAY_MS,
  /** After this, an effect that can be retried and has no reported outcome counts as unknown. */
  outcomeWithinMs: 15 * MINUTE_MS,
  validForMs: 3650 * DAY_MS,
  waiverMs: DAY_MS,
  /** Events that may wait for D1 before writes that add work are refused. */
  outboxEvents: 100_000,
  /** How far ahead of the service's clock a caller's timestamp may be. */
  clockSkewMs: 5 * SECOND_MS,
} as const;

export const DIGEST_PATTERN = /^sha256:[0-9a-f]{64}$/;

/** The bounds on narrow pins, expressions and diffs. docs/limits.md lists the same figures. */
export const NARROWING_LIMITS = {
  /** In the `fields` or `except` of one pin. */
  pointers: 64,
  pointerChars: 512,
  expressionChars: 4096,
  expressionDepth: 100,
  patternChars: 256,
  /** Of all the patterns in one expression, once RE2 has compiled them. */
  patternInstructions: 1000,
  /** One expression, or one pin on one version. budget.ts says what a step is. */
  stepsPerEvaluation: 1_000_000,
  /** All the pins that one request, or one delivery from a source, makes a lineage judge. */
  stepsPerRequest: 30_000_000,
  /** Working out the diffs of one answer. Past this or the next, further changes have none. */
  stepsPerAnswer: 5_000_000,
  diffCharsPerAnswer: MIB,
  diffEntries: 20,
  diffSideChars: 256,
  /** The values in one hold or delivery. */
  sentValueBytes: MIB,
  /** How long a value that nothing pins is kept after it was replaced, at least. */
  recentValueMs: HOUR_MS,
  /** It goes sooner once its fact is this many generations further. */
  recentGenerations: 100,
  /** A value above this size goes after `largeValueGenerations`. */
  largeValueBytes: 16 * KIB,
  largeValueGenerations: 8,
  /** The narrow pins whose last judgement one decision records. */
  judgedPerDecision: 100,
} as const;

/** The bounds on approvals. docs/approvals.md lists the same figures. */
export const APPROVAL_LIMITS = {
  defaultOpenMs: 7 * DAY_MS,
  openMs: 90 * DAY_MS,
  /** Pending and approved ones in one lineage. */
  open: 1000,
  /** How long one request may wait for a decision. */
  waitMs: 25 * SECOND_MS,
  /** The facts that one approval shows. */
  facts: 1000,
  /** The values that it shows from its lineage, and as much again from sources. */
  valueChars: 2 * MIB,
  /** How long it waits for one source's values. */
  sourceMs: 3 * SECOND_MS,
  /** The other approvals of the same effect that it shows. */
  earlier: 20,
} as const;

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
  /** Of the facts that a token does not protect, how many an attempt and its attestation name. */
  namedUnprotected: 100,
  /** How many values an ordinary request may fill in. */
  blanksPerRequest: 64,
  /** Of an ordinary adapter: its headers, its query, its form, its result, and each list of answers. */
  membersPerPart: 64,
  /** One text of an ordinary request, and a header once it is filled in. */
  templateChars: 4096,
  /** How much of an ordinary answer is read, to match it and to pick its result. */
  ordinaryAnswerBytes: 1024 * KIB,
  defaultRememberMs: 7 * DAY_MS,
  rememberMs: 3650 * DAY_MS,
} as const;

/** The bounds on what the Worker keeps in D1, and on what one look at it covers. */
export const SERVICE_LIMITS = {
  /** How long a key or an adapter that was read goes on working while D1 is down. */
  graceMs: 10 * MINUTE_MS,
  /** A little more than an event, or a line of the directory, takes to reach D1 by itself. */
  trailMs: 1200,
  /** Events reach D1 within a second. One that has waited this long is a backlog. */
  backlogMs: MINUTE_MS,
  /** A registration can be as large as a request body. */
  adaptersPerPage: 20,
  signingKeys: 1000,
  /** How much of a refused request's body is read and dropped, so that its connection stays usable. */
  droppedBodyBytes: 64 * MIB,
  droppedBodyMs: 4 * SECOND_MS,
  /** Under a rate limit, one key's denials and refusals that are answered without a pause. */
  refusalBurst: 50,
  /** Further ones take turns, at the pace of the limit and no more than this far apart. */
  refusalGapMs: 5,
  /** The longest that one waits for its turn. */
  refusalWaitMs: 2 * SECOND_MS,
  /** The endpoints of the whole service. */
  endpoints: 32,
  /** One that has failed for this long is named in the service's status. */
  failingMs: 15 * SECOND_MS,
  /** Allows have no index of their own, which would cost a row each. A page that has them looks this far. */
  scannedEvents: 20_000,
  /** The D1 databases that history can span. At 10 GB each, they fill an account's 1 TB. */
  historyDatabases: 100,
  /** An explanation shows a decision's first event, and this many of its latest. */
  eventsPerDecision: 200,
  /** An explanation of a larger closure says that it is not complete. */
  explainedRevisions: 200_000,
  /** The lineages, and the sources, that one run of the doctor asks for details. */
  doctorObjects: 1000,
} as const;

/** How far back the overview can look. */
export const WINDOWS = ["hour", "day"] as const;

/** The bounds on the counts of recent decisions. docs/monitoring.md gives the same figures. */
export const OVERVIEW_LIMITS = {
  /** What one minute or hour names in one database: causes, pairs of a cause and a lineage, and lineages that allowed. */
  causes: 200,
  denying: 1000,
  allowing: 5000,
  shownCauses: 20,
  shownLineages: 20,
  /** The lineages of one cause, and the approvals that have waited longest. */
  shownOfEach: 3,
  countedApprovals: 100,
  stepsPerRequest: 4,
  stepsPerCron: 20,
} as const;

/** The bounds on rules. docs/rules.md lists the same figures. */
export const RULE_LIMITS = {
  /** Every Worker instance holds them all in memory. */
  rules: 500,
  /** One rule, as JSON. */
  ruleChars: 8 * KIB,
  facts: 32,
  prefixes: 64,
  approvals: 16,
} as const;

/** What a source takes in and keeps. */
export const SOURCE_LIMITS = {
  /** A larger push is not parsed, and only its first fields are used. */
  pushBytes: 4 * MIB,
  /** GitHub sends nothing over 25 MB, so a larger body is not even worth a signature check. */
  deliveryBytes: 32 * MIB,
  /** How far a Standard Webhooks timestamp may be from our clock. */
  toleranceMs: 5 * MINUTE_MS,
  signaturesPerDelivery: 16,
  mappingEntries: 64,
  /** A whole mapping as JSON. Every page of an export carries it. */
  mappingChars: 64 * KIB,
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
  idleNoticeRounds: 12,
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
  /** The latest pushes, from which the head is worked out. */
  orderedPushes: 48,
  /** The `eventId`s that a push source keeps, if they are younger than `KEPT_MS.eventId`. */
  eventIds: 1_000_000,
  /** The latest events of a key, whose repeats are known for ever. */
  eventsPerKey: 16,
  globs: 2000,
  wildcardsPerGlob: 12,
  /** Calls to GitHub in one check, redirects included: the Free plan allows 50. */
  githubCalls: 40,
  githubTimeoutMs: 30_000,
} as const;

/** One run of Cron stays far inside the Free plan's 1,000 calls to objects and 50 queries. */
export const CRON_LIMITS = {
  /** What is left stays due, and comes first in the next run. */
  sourcesPerRun: 40_000,
  queriesPerRun: 8,
  defaultWakesPerSecond: 100,
  /** Short enough that a source is still in memory when its check begins. */
  jitterMs: 5000,
  firstRetryMs: 30_000,
  longestRetryMs: 3_600_000,
  wakesPerRelay: 200,
  /** How many lineages are told of a new default expiry. */
  lineagesPerRun: 200,
  /** The platform lets six requests wait for an answer at once. */
  atOnce: 6,
  wakeTimeoutMs: 10_000,
  relayTimeoutMs: 120_000,
} as const;

/** How `serve` fits every object into one process. docs/serve.md lists the same figures. */
export const LOCAL_LIMITS = {
  /** Past this many objects in memory, the idlest leave. `STILLHOLDS_LOADED_OBJECTS` replaces it. */
  loaded: 500,
  /** With this many times as many, a request for another waits. */
  crowding: 1.6,
  roomWithinMs: 20 * SECOND_MS,
  /** For alarms that are due. */
  wakesPerSecond: 50,
} as const;

/** What one reading of a URL may cost. */
export const URL_LIMITS = {
  /** For the whole reading: every redirect, the body and any documents it refers to. */
  timeoutMs: 10_000,
  redirects: 5,
  /** After decompression, over all the documents of one reading. */
  bodyBytes: 16 * MIB,
  /** HTML and YAML grow many times over when parsed. */
  markupChars: 4 * MIB,
  /** A page's tags times their deepest nesting, which is what parsing it can cost. */
  htmlSteps: 1_000_000_000,
  /** Brackets that are open at once. */
  yamlLevels: 2048,
  /** Each is looked for among all the others. */
  yamlAliases: 10_000,
  /** Elements visited to match one selector and read the text under it. */
  selectorSteps: 20_000_000,
  /** Other files that the `$ref`s under one pointer may lead to. */
  documents: 16,
  /** Values in one document, counted after YAML aliases are expanded. */
  values: 2_000_000,
  /** References that a pointer may pass through on its way. */
  referenceHops: 32,
  validatorChars: 512,
  /** A page that refreshes to another within this time is taken for a redirect. */
  refreshSeconds: 60,
  refreshChars: 4096,
  /** How much of the start of a page is searched for a refresh. */
  refreshScanBytes: 128 * 1024,
  /** A longer `Retry-After` is cut to this. */
  retryAfterMs: 24 * 3_600_000,
  /** Long enough for a clock that shows seconds to move. */
  secondLookMs: 1100,
} as const;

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
  /** Files that one search for a text holds in memory. */
  searchedAtOnce: 16,
  /** A setting that is longer as JSON is pinned by its digest alone. */
  shownValueChars: 80,
  /** Times that the aliases of a YAML file may be expanded. */
  yamlAliases: 10_000,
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
  /** Commits that `scan-rules --check` lists at a time. */
  historyCommits: 1000,
  /** Old versions of files that `scan-rules --check` searches for missing names. */
  historyBytes: 512 * MIB,
} as const;

/** The least time that a lineage keeps what is finished. docs/storage.md lists the same figures. */
export const KEPT_MS = {
  /** From its expiry. */
  unusedLease: HOUR_MS,
  /** From its expiry. Its outcome can be reported, and its `Idempotency-Key` holds, for this long. */
  consumedLease: DAY_MS,
  /** From its retirement, or from when it went stale. A publication's `Idempotency-Key` holds as long. */
  revision: 7 * DAY_MS,
  /** The effect and the summary of an approval, from its end. */
  approvedEffect: 7 * DAY_MS,
  eventId: 30 * DAY_MS,
  abandonedRestore: DAY_MS,
} as const;

/** The bounds of `expireAfterIdleMs`. */
export const IDLE_EXPIRY_MS = { least: 1000, most: 3650 * DAY_MS } as const;

/** A lineage keeps all its rows in one table until it has more than this, or a longer text. */
export const SMALL_STORE_LIMITS = { rows: 128, textChars: 60_000 } as const;

/** How often a lineage looks for something to drop, at most. */
export const SWEEP_EVERY_MS = { leases: HOUR_MS, graph: DAY_MS } as const;

/** The generations of a fact whose versions are kept although nothing pins them. */
export const KEPT_GENERATIONS = 100;

/** The bounds of the MCP proxy. docs/proxy.md lists the same figures. */
export const PROXY_LIMITS = {
  /** Reads that are remembered, unless the configuration says otherwise. */
  reads: 500,
  /** Each is a dependency of a plan, and a plan needs room for some doubts too. */
  mostReads: 900,
  rememberedChars: 64 * MIB,
  /** Reads whose names are kept after their values were dropped. */
  droppedReads: 5000,
  readsAtOnce: 8,
  readMs: 10 * SECOND_MS,
  /** An allow that comes later than this after the reads were made again has them made once more. */
  gateMs: SECOND_MS,
  /** Hosts give up on a call after about a minute. */
  approvalMs: 45 * SECOND_MS,
  /** How long the same call on the same reads finds its plan, and so its approval, again. */
  planMs: DAY_MS,
  /** The results that one write shows its approver. */
  sharedBytes: 256 * KIB,
  /** In a call too large for the gate, a longer argument is replaced by its digest. */
  argumentBytes: 4 * KIB,
  messageChars: 256 * MIB,
  toolPages: 100,
  /** A launcher such as npx may first have to download the server. */
  listMs: 2 * MINUTE_MS,
} as const;
