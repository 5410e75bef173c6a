import type { LineageCalls } from "#core/calls/lineage.ts";
import { timestamp } from "#core/time.ts";
import { HEALTH, type Listing } from "#platform/history/store.ts";
import { type Handlers, type Job, ObjectHost } from "#platform/object/host.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { flush, shipJob } from "#platform/object/ship-job.ts";
import { Shipper } from "#platform/object/shipper.ts";
import { fencingFeature } from "./attempts/feature.ts";
import { operationsFeature } from "./backup/feature.ts";
import { LineageContext } from "./context.ts";
import { lapseJob } from "./facts/lapse.ts";
import { observe } from "./facts/observe.ts";
import { getObservation, listObservations } from "./facts/read.ts";
import { endWaiver, waive } from "./facts/waive.ts";
import { gate, gateOnce, validate } from "./gate/calls.ts";
import { carryForward } from "./graph/carry-forward.ts";
import { graph } from "./graph/page.ts";
import { batch, publish } from "./graph/publish.ts";
import { getArtifact, listArtifacts } from "./graph/read.ts";
import { reconcile } from "./graph/reconcile.ts";
import { retire } from "./graph/retire.ts";
import { expiryJob } from "./graph/retirement.ts";
import { onDiverged } from "./health/fault.ts";
import { checkIntegrity } from "./health/integrity.ts";
import { recover, recoveryJob } from "./health/recover.ts";
import { putSettings, status } from "./health/status.ts";
import { deliver } from "./holds/deliver.ts";
import { acquire } from "./leases/acquire.ts";
import { reportOutcome } from "./leases/outcome.ts";
import { getLease, listLeases } from "./leases/read.ts";
import { revokeLease } from "./leases/revoke.ts";
import { notifyFeature } from "./notify/feature.ts";
import { exists, faultOf, stateOf } from "./state.ts";

const FEATURES = [fencingFeature, notifyFeature, operationsFeature];

/** The calls that may name a lineage which does not exist. Every other one is refused. */
const OPENERS = new Set(["observe", "publish", "batch", "putSettings", "deliver", "restorePage"]);

/** A lineage over the given ports: what the Durable Object runs, and the simulator too. */
export function createLineage(ports: ObjectPorts): ObjectHost<LineageContext> {
  const context = new LineageContext(ports);
  context.onEvent = (event) => {
    for (const feature of FEATURES) feature.onEvent?.(context, event);
  };
  const shipper = new Shipper(context, {
    listing: () => listing(context),
    onDiverged: (divergence) => onDiverged(context, divergence),
  });
  const calls: Handlers<LineageContext, LineageCalls> = {
    status,
    putSettings,
    recover,
    async checkIntegrity(_, input, caller) {
      await shipper.ship();
      return checkIntegrity(context, input, caller);
    },
    flush: () => flush(context, shipper),
    observe,
    getObservation,
    listObservations,
    waive,
    endWaiver,
    deliver,
    publish,
    batch,
    carryForward,
    retire,
    getArtifact,
    listArtifacts,
    graph,
    reconcile,
    acquire,
    validate,
    gate,
    gateOnce,
    reportOutcome,
    revokeLease,
    getLease,
    listLeases,
  };
  return new ObjectHost<LineageContext>(
    context,
    Object.assign(calls, ...FEATURES.map((feature) => feature.calls)),
    [
      shipJob(shipper),
      ...[recoveryJob, expiryJob, lapseJob].map(whileItExists),
      ...FEATURES.flatMap((feature) => feature.jobs ?? []),
    ],
    // A deleted lineage keeps its chain, so its history can still be read.
    (call) => OPENERS.has(call) || (call === "flush" && context.stored) || stateOf(context),
  );
}

function whileItExists(job: Job<LineageContext>): Job<LineageContext> {
  return { ...job, dueAt: (context) => (exists(context) ? job.dueAt(context) : null) };
}

function listing(context: LineageContext): Listing | null {
  if (!exists(context)) return null;
  const fault = faultOf(context);
  const parts = FEATURES.flatMap((feature) => feature.summary?.(context) ?? []);
  const attention = parts.some((part) => part.needsAttention)
    ? HEALTH.needsAttention
    : HEALTH.healthy;
  return {
    health: fault ? HEALTH.faulted : attention,
    summary: Object.assign(
      { createdAt: timestamp(stateOf(context).createdAt), faulted: fault !== undefined, fault },
      ...parts.map((part) => part.fields),
    ),
  };
}
