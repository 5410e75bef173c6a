import type { Attempt, Witness } from "../fencing/attempt.ts";
import type { Offer } from "../fencing/binding.ts";
import type * as F from "../fencing/calls.ts";
import type { Report } from "../fencing/report.ts";
import type { Delivery, DeliveryAnswer } from "../hold.ts";
import type { Idempotent } from "../idempotency-key.ts";
import type * as P from "../schemas/approval.ts";
import type * as A from "../schemas/artifact.ts";
import type * as B from "../schemas/backup.ts";
import type { ClaimsInput, ClaimTexts } from "../schemas/claim.ts";
import type { Actor, PageQuery } from "../schemas/fields.ts";
import type * as L from "../schemas/lease.ts";
import type * as S from "../schemas/lineage.ts";
import type * as O from "../schemas/observation.ts";
import type { Nothing, NotifyCalls } from "./call.ts";

interface OnLease {
  leaseId: string;
}

interface OnApproval {
  approvalId: string;
}

interface Asking extends P.ApprovalInput {
  /** Who published the revision, from history, for a revision that does not name its publisher. */
  publication?: { closureDigest: string; by: Actor } | undefined;
}

interface OnAttempt {
  attemptId: string;
}

/** What the adapter promises today, which may be less than when the lease was bound. */
interface AdapterNow {
  allowsResend: boolean;
  remembersForMs?: number | undefined;
}

/** All that the adapter says the token protects. The lease's own list is the caller's choice. */
interface Protectable {
  protectable?: O.FactRef[] | undefined;
}

export interface RevisionSelector {
  id: string;
  revision: number | "latest";
}

export type AcquireInput = Omit<L.LeaseInput, "precondition"> &
  Idempotent & { precondition?: Offer | undefined };

/** Every call that a Lineage object takes. Its `host.ts` has the handler of each. */
export interface LineageCalls extends NotifyCalls {
  status(input: Nothing): S.LineageStatus;
  putSettings(input: Partial<S.Settings>): S.Settings;
  recover(input: Nothing): S.Recovery;
  checkIntegrity(input: S.IntegrityInput): S.IntegrityReport;
  /** Moves waiting events to D1, if D1 takes them. */
  flush(input: Nothing): S.OutboxStatus;
  /** Has it work out anew when it expires, since the deployment's default is now this. */
  takeDefaultExpiry(input: { idleMs: number }): Nothing;

  observe(input: O.ObservationInput): O.ObserveAnswer;
  getObservation(input: { key: string }): { observation: O.Observation };
  getVersion(input: { key: string; generation: number }): O.VersionAnswer;
  listObservations(input: PageQuery): O.ObservationPage;
  waive(input: O.WaiverInput & Idempotent): { waiver: O.Waiver };
  endWaiver(input: O.FactRef): { ended: boolean };
  deliver(input: Delivery): DeliveryAnswer;

  publish(input: { artifact: A.ArtifactInput } & Idempotent): A.PublishAnswer;
  batch(input: { batch: A.BatchInput } & Idempotent): A.BatchAnswer;
  carryForward(input: { id: string } & Idempotent): A.PublishAnswer;
  retire(input: RevisionSelector & L.ReasonInput & Idempotent): { artifact: A.ArtifactSummary };
  getArtifact(input: RevisionSelector): { artifact: A.Artifact };
  listArtifacts(input: A.ArtifactQuery): A.ArtifactPage;
  graph(input: A.GraphQuery): A.GraphPage;
  reconcile(input: A.ReconciliationQuery): A.Reconciliation;
  readClaims(input: ClaimsInput): ClaimTexts;

  acquire(input: AcquireInput): { lease: L.Lease } | L.Denial;
  validate(input: L.ValidateInput & OnLease): L.Decision;
  gate(input: L.GateInput & OnLease & Idempotent): L.Decision;
  gateOnce(input: L.GateOnceInput & Idempotent): L.Decision;
  reportOutcome(input: L.OutcomeInput & OnLease): { lease: L.Lease };
  revokeLease(input: L.ReasonInput & OnLease): { lease: L.Lease };
  revokeLeases(input: L.ReasonInput & Idempotent): L.RevokedLeases;
  getLease(input: OnLease): { lease: L.Lease };
  getOnceKey(input: { onceKey: string }): L.OnceKeyAnswer;
  listLeases(input: L.LeaseQuery): L.LeasePage;

  askApproval(input: Asking): { approval: P.Approval };
  approve(input: OnApproval & P.NoteInput & Idempotent): { approval: P.Approval };
  endApproval(input: OnApproval & P.NoteInput & Idempotent & { state: "rejected" | "withdrawn" }): {
    approval: P.Approval;
  };
  getApproval(input: OnApproval): { approval: P.ApprovalDetail };
  approvalState(input: OnApproval): { state: P.ApprovalState };
  listApprovals(input: P.ApprovalQuery): P.ApprovalPage;

  prepare(input: F.PrepareInput & OnLease & Protectable & Idempotent): F.Order | L.Denial;
  recordResult(input: OnAttempt & { report: Report; witness: Witness }): { attempt: Attempt };
  recoverAttempt(input: OnAttempt & F.RecoverInput & AdapterNow): F.Order;
  dismissAttempt(input: OnAttempt & F.DismissInput): { attempt: Attempt };
  getAttempt(input: OnAttempt): { attempt: Attempt };
  listAttempts(input: F.AttemptQuery): F.AttemptPage;

  exportPage(input: B.BackupQuery): B.BackupPage;
  restorePage(input: B.LineageRestoreInput): B.LineageRestoreAnswer;
  remove(input: Nothing): { deleted: true };
}
