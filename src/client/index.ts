export type { Caller, Scope } from "#core/access.ts";
export { type ChainVerdict, type Link, verifyChain } from "#core/chain.ts";
export type { Code, DenialCode } from "#core/codes.ts";
export { canonicalJson, digest, effectDigest } from "#core/digest.ts";
export type { Attempt, AttemptState, Witness } from "#core/fencing/attempt.ts";
export type { Attestation, Attested } from "#core/fencing/attestation.ts";
export type { AttemptAnswer, Order } from "#core/fencing/calls.ts";
export type { Receipt, Statement } from "#core/fencing/receipt.ts";
export type { AdapterInput, Registration } from "#core/fencing/registration.ts";
export type { Finding, Report } from "#core/fencing/report.ts";
export type { AttestationVerification, KeySet, Verification } from "#core/fencing/signature.ts";
export type { Payload } from "#core/fencing/wire.ts";
export { LIMITS } from "#core/limits.ts";
export type { Problem } from "#core/problem.ts";
export type {
  Approval,
  ApprovalDetail,
  ApprovalFact,
  ApprovalInput,
  ApprovalRecord,
  ApprovalState,
  UsedApproval,
} from "#core/schemas/approval.ts";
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
export type { DecisionPage, DecisionRecord, Explanation } from "#core/schemas/audit.ts";
export type { BackupPage } from "#core/schemas/backup.ts";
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
export type { Difference } from "#core/schemas/narrowing.ts";
export type {
  Endpoint,
  EndpointInput,
  ServiceEndpoint,
  ServiceEndpointInput,
} from "#core/schemas/notification.ts";
export type {
  FactRef,
  FactStatus,
  Observation,
  ObservationInput,
  ObserveAnswer,
  PastVersion,
  SuspectFact,
  Waiver,
  WaiverInput,
} from "#core/schemas/observation.ts";
export type { CauseGroup, DenialCause, Overview, OverviewQuery } from "#core/schemas/overview.ts";
export type { BoundPrecondition, PreconditionInput } from "#core/schemas/precondition.ts";
export type { Rule, RuleInput } from "#core/schemas/rule.ts";
export type {
  CronStatus,
  Settlement,
  SourceConfig,
  SourceExport,
  SourceInput,
  SourceStatus,
} from "#core/schemas/source.ts";
export type { Adapter, HttpAdapterOptions, Sendable } from "#shared/fence-client/http-adapter.ts";
export type { Adapters } from "./adapters.ts";
export type { Approvals, Inbox, WaitOptions, WhichApproval } from "./approvals.ts";
export type { Artifacts, IdempotentOptions, WhichRevision } from "./artifacts.ts";
export type { AttemptResult, Attempts, FencedResult, Prepared, ViaOptions } from "./attempts.ts";
export type { Diagnosis } from "./doctor/doctor.ts";
export type { DoctorFinding } from "./doctor/finding.ts";
export type { Endpoints } from "./endpoints.ts";
export { type ErrorCode, StillholdsError } from "./error.ts";
export type { Facts } from "./facts.ts";
export {
  executeFenced,
  type FencedInput,
  type Reread,
  verifyAttestation,
  verifyReceipt,
} from "./fenced.ts";
export {
  type GuardContext,
  type Guarded,
  type GuardOptions,
  type GuardResult,
  guard,
} from "./guard.ts";
export type { Keys } from "./keys.ts";
export type { Acquired, Leases, WhichLease } from "./leases.ts";
export type { Lineage } from "./lineage.ts";
export type { Via } from "./local-adapter.ts";
export type { NarrowingOptions, Projected } from "./narrowing.ts";
export type {
  ApprovalOptions,
  GuardCallOptions,
  GuardDenial,
  GuardRules,
  WhichLineage,
} from "./permit.ts";
export type { NarrowReader, Readers } from "./readers.ts";
export { type Reader, type Reading, versionOf } from "./reading.ts";
export type { Source, WriteOptions } from "./source.ts";
export { Stillholds } from "./stillholds.ts";
export type { Draft, FactOptions, Tracker, TrackOptions } from "./tracker.ts";
export type { CallOptions, ClientOptions } from "./transport.ts";
export type { Operations } from "./upkeep.ts";
