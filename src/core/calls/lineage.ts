import type { Offer } from "../fencing/binding.ts";
import type { Delivery, DeliveryAnswer } from "../hold.ts";
import type * as A from "../schemas/artifact.ts";
import type { PageQuery } from "../schemas/fields.ts";
import type * as L from "../schemas/lease.ts";
import type * as S from "../schemas/lineage.ts";
import type * as O from "../schemas/observation.ts";
import type { Nothing } from "./call.ts";

interface Idempotent {
  idempotencyKey?: string | undefined;
}

interface OnLease {
  leaseId: string;
}

export interface RevisionSelector {
  id: string;
  revision: number | "latest";
}

export type AcquireInput = Omit<L.LeaseInput, "precondition"> &
  Idempotent & { precondition?: Offer | undefined };

export interface LineageCalls {
  status(input: Nothing): S.LineageStatus;
  putSettings(input: Partial<S.Settings>): S.Settings;
  recover(input: Nothing): S.Recovery;
  checkIntegrity(input: S.IntegrityInput): S.IntegrityReport;
  /** Moves waiting events to D1, if D1 takes them. */
  flush(input: Nothing): S.OutboxStatus;

  observe(input: O.ObservationInput): O.ObserveAnswer;
  getObservation(input: { key: string }): { observation: O.Observation };
  listObservations(input: PageQuery): O.ObservationPage;
  waive(input: O.WaiverInput): { waiver: O.Waiver };
  endWaiver(input: O.FactRef): { ended: boolean };
  deliver(input: Delivery): DeliveryAnswer;

  publish(input: { artifact: A.ArtifactInput } & Idempotent): A.PublishAnswer;
  batch(input: { batch: A.BatchInput } & Idempotent): A.BatchAnswer;
  carryForward(input: { id: string } & Idempotent): A.PublishAnswer;
  retire(input: RevisionSelector & L.ReasonInput): { artifact: A.ArtifactSummary };
  getArtifact(input: RevisionSelector): { artifact: A.Artifact };
  listArtifacts(input: A.ArtifactQuery): A.ArtifactPage;
  graph(input: A.GraphQuery): A.GraphPage;
  reconcile(input: PageQuery): A.Reconciliation;

  acquire(input: AcquireInput): { lease: L.Lease } | L.Denial;
  validate(input: L.ValidateInput & OnLease): L.Decision;
  gate(input: L.GateInput & OnLease): L.Decision;
  gateOnce(input: L.GateOnceInput & Idempotent): L.Decision;
  reportOutcome(input: L.OutcomeInput & OnLease): { lease: L.Lease };
  revokeLease(input: L.ReasonInput & OnLease): { lease: L.Lease };
  getLease(input: OnLease): { lease: L.Lease };
  listLeases(input: PageQuery): L.LeasePage;
}
