import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import { endpointCalls } from "#objects/notify/endpoints.ts";
import { queueEvent } from "#objects/notify/queue.ts";
import { sendJob } from "#objects/notify/send-job.ts";
import { queueForService } from "#objects/notify/service.ts";
import { type Handlers, type Job, ObjectHost } from "#platform/object/host.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { checkForRollback } from "#platform/object/rollback.ts";
import { flush, shipJob } from "#platform/object/ship-job.ts";
import { Shipper } from "#platform/object/shipper.ts";
import { approve, endApproval } from "./approvals/answer.ts";
import { askApproval } from "./approvals/ask.ts";
import { approvalState, getApproval, listApprovals } from "./approvals/read.ts";
import { approvalsJob } from "./approvals/upkeep.ts";
import { prepare } from "./attempts/prepare.ts";
import { getAttempt, listAttempts } from "./attempts/read.ts";
import { recoverAttempt } from "./attempts/recover.ts";
import { recordResult } from "./attempts/result.ts";
import { tellSourcesJob } from "./attempts/tell-sources.ts";
import { attemptsJob, dismissAttempt } from "./attempts/upkeep.ts";
import { catchUpJob, onDiverged, onRolledBack } from "./backup/catch-up.ts";
import { exportPage } from "./backup/export.ts";
import { restorePage } from "./backup/restore.ts";
import { restoreJob } from "./backup/restore-steps.ts";
import { abandonedRestoreJob } from "./backup/staged-pages.ts";
import { usedRequestsJob } from "./backup/used-requests.ts";
import { idleExpiryJob, takeDefaultExpiry } from "./cleanup/expire.ts";
import { remove } from "./cleanup/remove.ts";
import { graphSweep, leaseSweep } from "./cleanup/sweeps.ts";
import { LineageContext } from "./context.ts";
import { lapseJob } from "./facts/lapse.ts";
import { observe } from "./facts/observe.ts";
import { getObservation, getVersion, listObservations } from "./facts/read.ts";
import { endWaiver, waive } from "./facts/waive.ts";
import { gate, gateOnce, validate } from "./gate/calls.ts";
import { withRules } from "./gate/rules.ts";
import { carryForward } from "./graph/carry-forward.ts";
import { readClaims } from "./graph/claims.ts";
import { showingDiffs } from "./graph/diffs.ts";
import { graph } from "./graph/page.ts";
import { batch, publish } from "./graph/publish.ts";
import { getArtifact, listArtifacts } from "./graph/read.ts";
import { reconcile } from "./graph/reconcile.ts";
import { retire } from "./graph/retire.ts";
import { expiryJob } from "./graph/retirement.ts";
import { onClockSetBack } from "./health/clock.ts";
import { checkIntegrity } from "./health/integrity.ts";
import { listingOf } from "./health/listing.ts";
import { recover, recoveryJob } from "./health/recover.ts";
import { putSettings, status } from "./health/status.ts";
import { deliver } from "./holds/deliver.ts";
import { acquire } from "./leases/acquire.ts";
import { reportOutcome } from "./leases/outcome.ts";
import { overdueOutcomesJob } from "./leases/overdue.ts";
import { getLease, getOnceKey, listLeases } from "./leases/read.ts";
import { revokeLease, revokeLeases } from "./leases/revoke.ts";
import { exists, requireOpen, restoringOf, stateOf } from "./state.ts";

/** The calls that may name a lineage which does not exist. Every other one is refused. */
const OPENERS = new Set(["observe", "publish", "batch", "putSettings", "deliver", "restorePage"]);

/** The calls that are answered between the steps of a restore. */
const DURING_RESTORE = new Set(["status", "flush", "restorePage"]);

/** A lineage over the given ports: what the Durable Object runs, and the simulator too. */
export function createLineage(ports: ObjectPorts): ObjectHost<LineageContext> {
  const context = new LineageContext(ports);
  context.onEvent = (event) => queueEvent(context, event);
  const shipper = new Shipper(context, {
    beforeShipping: queueForService(context),
    listing: () => listingOf(context),
    onDiverged: (divergence) => onDiverged(context, divergence),
  });
  context.onClockSetBack = (byMs) => onClockSetBack(context, byMs);
  context.admitWork = () => requireOpen(context);
  checkForRollback(context, shipper, () => onRolledBack(context));
  const calls: Handlers<LineageContext, LineageCalls> = {
    status,
    putSettings,
    recover,
    async checkIntegrity(_, input, caller) {
      await shipper.ship();
      return checkIntegrity(context, input, caller);
    },
    flush: () => flush(context, shipper),
    takeDefaultExpiry,

    observe,
    getObservation,
    getVersion,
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
    readClaims,

    acquire: showingDiffs(acquire),
    validate: showingDiffs(validate),
    gate: showingDiffs(gate),
    gateOnce: showingDiffs(gateOnce),
    reportOutcome,
    revokeLease,
    revokeLeases,
    getLease,
    listLeases,
    getOnceKey,

    askApproval,
    approve,
    endApproval,
    getApproval,
    approvalState,
    listApprovals,

    prepare: showingDiffs(prepare),
    recordResult,
    recoverAttempt,
    dismissAttempt,
    getAttempt,
    listAttempts,

    exportPage,
    restorePage,
    remove,
    ...endpointCalls,
  };
  const jobs = [
    whileItExists(recoveryJob),
    whileItExists(expiryJob),
    whileItExists(lapseJob),
    approvalsJob,
    attemptsJob,
    overdueOutcomesJob,
    tellSourcesJob,
    sendJob,
    catchUpJob,
    leaseSweep,
    graphSweep,
    abandonedRestoreJob,
    usedRequestsJob,
    idleExpiryJob,
  ].map(outsideRestore);
  return new ObjectHost<LineageContext>(
    context,
    withRules(calls),
    [shipJob(shipper), ...jobs, restoreJob],
    (call) => {
      // An alarm is dropped after six failures, and the lineage would then stay closed.
      if (restoringOf(context)) context.wakeSoon();
      if (!DURING_RESTORE.has(call)) requireOpen(context);
      // A deleted lineage keeps its chain, so its history can still be read.
      if (!OPENERS.has(call) && !(call === "flush" && context.stored)) stateOf(context);
    },
  );
}

function outsideRestore(job: Job<LineageContext>): Job<LineageContext> {
  return {
    ...job,
    dueAt: (context) => (restoringOf(context) ? null : job.dueAt(context)),
    async run(context) {
      try {
        await job.run(context);
      } catch (error) {
        // A restore began while the job waited, and refused its write. The job is due again afterwards.
        if (!(error instanceof Refusal && restoringOf(context))) throw error;
      }
    },
  };
}

function whileItExists(job: Job<LineageContext>): Job<LineageContext> {
  return { ...job, dueAt: (context) => (exists(context) ? job.dueAt(context) : null) };
}
