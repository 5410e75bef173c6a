import type { Caller } from "#core/access.ts";
import type { Envelope } from "#core/calls/call.ts";
import type { SourceCalls } from "#core/calls/source.ts";
import { migrations } from "#migrations/source/index.ts";
import { endpointCalls } from "#objects/notify/endpoints.ts";
import { queueEvent } from "#objects/notify/queue.ts";
import { sendJob } from "#objects/notify/send-job.ts";
import { queueForService } from "#objects/notify/service.ts";
import { type Handlers, ObjectHost } from "#platform/object/host.ts";
import { checkForRollback } from "#platform/object/rollback.ts";
import { flush, shipJob } from "#platform/object/ship-job.ts";
import { Shipper } from "#platform/object/shipper.ts";
import { exportPage, restore } from "./backup.ts";
import { checkJob, refresh } from "./check.ts";
import { onClockSetBack } from "./clock.ts";
import { put, remove, rotateSecret } from "./configure.ts";
import { SourceContext, type SourcePorts, type Upload } from "./context.ts";
import { enlistJob, relay, wake } from "./cron.ts";
import { lapseJob, sweepJob } from "./facts.ts";
import { hold } from "./holds/hold.ts";
import { idleNoticeJob } from "./holds/idle-notices.ts";
import { settle, settleJob, settleTimesJob } from "./holds/settle.ts";
import { pastValuesJob, values } from "./holds/values.ts";
import { distrustStore } from "./incarnation.ts";
import { moved } from "./moved.ts";
import { listObservations, observe, read } from "./observations.ts";
import { listingOf, statusOf } from "./status.ts";
import { webhook } from "./webhook.ts";

const SENDER: Caller = { id: "webhook", name: "webhook", scopes: [] };
/** The calls that may name a source which never existed. */
const OPENERS = new Set(["put", "restore", "webhook", "wake", "relay"]);
/** A deleted source keeps its chain, and may still have to tell its holders. */
const AFTER_DELETION = new Set(["flush", "settle", "remove", "hold"]);

export type SourceHost = ObjectHost<SourceContext> & {
  /** Takes a webhook as a stream, so that neither the secrets nor a large body have to travel. */
  receive(name: string, upload: Upload): Promise<string>;
};

/** A source over the given ports: what the Durable Object runs, and the simulator too. */
export function createSource(ports: SourcePorts): SourceHost {
  const context = new SourceContext("source", { migrations }, ports);
  context.onEvent = (event) => queueEvent(context, event);
  const shipper = new Shipper(context, {
    beforeShipping: queueForService(context),
    listing: () => listingOf(context),
    // If it is D1 that lost events, the store is sound, but Cron's list may have gone too.
    onDiverged: ({ shipped, found }) =>
      found.seq < shipped.seq ? context.save({ enlisted: false }) : distrustStore(context),
  });
  context.onClockSetBack = (byMs) => onClockSetBack(context, byMs);
  checkForRollback(context, shipper, () => distrustStore(context));
  const calls: Handlers<SourceContext, SourceCalls> = {
    put: listing(put),
    status: () => ({ source: statusOf(context) }),
    remove: listing(remove),
    rotateSecret,
    export: exportPage,
    restore: listing(restore),
    flush: () => flush(context, shipper),
    observe,
    read,
    listObservations,
    refresh,
    settle: (_, { change }) => settle(context, change),
    webhook,
    hold,
    values,
    moved,
    wake,
    relay,
  };
  /** Has D1 catch up before the answer, so that a list shows what its caller has just done. */
  function listing<Rest extends unknown[], T>(handler: (...input: Rest) => Promise<T>) {
    return async (...input: Rest) => {
      const answer = await handler(...input);
      await flush(context, shipper);
      return answer;
    };
  }
  const jobs = [
    shipJob(shipper),
    settleJob,
    settleTimesJob,
    idleNoticeJob,
    checkJob,
    lapseJob,
    enlistJob,
    sweepJob,
    pastValuesJob,
    sendJob,
  ];
  context.arm = () => {
    const first = Math.min(...jobs.map((job) => job.dueAt(context) ?? Infinity));
    context.wakeAt(Math.max(first, context.now));
  };
  const host = new ObjectHost<SourceContext>(
    context,
    { ...calls, ...endpointCalls },
    jobs,
    (call) => OPENERS.has(call) || (AFTER_DELETION.has(call) && context.stored) || context.config,
  );
  let uploads = 0;
  return Object.assign(host, {
    async receive(name: string, upload: Upload) {
      const input = { upload: ++uploads };
      const envelope: Envelope = { name, call: "webhook", caller: SENDER, input };
      context.uploads.set(input.upload, upload);
      return host
        .call(JSON.stringify(envelope))
        .finally(() => context.uploads.delete(input.upload));
    },
  });
}
