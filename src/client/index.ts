export type { Caller, Scope } from "#core/access.ts";
export { type ChainVerdict, type Link, verifyChain } from "#core/chain.ts";
export type { Code, DenialCode } from "#core/codes.ts";
export { canonicalJson, digest, effectDigest } from "#core/digest.ts";
export { LIMITS } from "#core/limits.ts";
export type { Problem } from "#core/problem.ts";
export type {
  Artifact,
  ArtifactInput,
  ArtifactSummary,
  BatchAnswer,
  BatchInput,
  Change,
  Completeness,
  Dependency,
  Edge,
  Effect,
  GraphPage,
  GraphQuery,
  Reconciliation,
  RevisionRef,
  Status,
} from "#core/schemas/artifact.ts";
export type { HistoryEvent } from "#core/schemas/history.ts";
export type { CreatedKey, KeyInfo, KeyInput } from "#core/schemas/key.ts";
export type {
  Allow,
  Assurance,
  Decision,
  Denial,
  Evidence,
  GateInput,
  GateOnceInput,
  Lease,
  LeaseInput,
  Outcome,
  Read,
} from "#core/schemas/lease.ts";
export type {
  Fault,
  IntegrityReport,
  LineageStatus,
  Recovery,
  Settings,
} from "#core/schemas/lineage.ts";
export type {
  FactRef,
  FactStatus,
  Observation,
  ObservationInput,
  ObserveAnswer,
  SuspectFact,
  Waiver,
  WaiverInput,
} from "#core/schemas/observation.ts";
export type { Artifacts, IdempotentOptions, WhichRevision } from "./artifacts.ts";
export { type ErrorCode, StillholdsError } from "./error.ts";
export type { Facts } from "./facts.ts";
export * from "./fencing/index.ts";
export { type GuardContext, type GuardOptions, type GuardResult, guard } from "./guard.ts";
export type { GuardCallOptions, GuardRules, Readers } from "./guard-permit.ts";
export type { Keys } from "./keys.ts";
export type { Acquired, Leases, WhichLease } from "./leases.ts";
export type { Lineage } from "./lineage.ts";
export * from "./operations/index.ts";
export { type Reader, type Reading, versionOf } from "./reading.ts";
export * from "./sources/index.ts";
export { Stillholds } from "./stillholds.ts";
export type { Draft, Tracker, TrackOptions } from "./tracker.ts";
export type { CallOptions, ClientOptions } from "./transport.ts";
