import { DENIALS } from "#core/codes.ts";
import { PROXY_EXPECTED } from "./proxy/simulate.ts";
import { SENDERS_EXPECTED } from "./workload/senders/coverage.ts";

const FAULTS = [
  "delay",
  "drop",
  "repeat",
  "outage",
  "restart",
  "crash between statements",
  "lateAlarm",
  "repeatedAlarm",
  "skewed clock",
  "d1Failure before commit",
  "d1Failure after commit",
  "database not bound",
  "badTargetAnswer",
  "store lost",
  "store lost with its history",
  "store put back",
  "store lost unnoticed",
  "clock jumped ahead",
  "clock jumped back",
];
const EVENTS = [
  "fact.changed",
  "fact.suspect",
  "fact.confirmed",
  "fact.disputed",
  "fact.revoked",
  "fact.replaced",
  "artifact.retired",
  "leases.revoked",
  "lineage.faulted",
  "lineage.recovered",
  "source.deleted",
  "lineage.deleted",
  "lineage.restored",
  "history.replayed",
  "artifacts.dropped",
  "clock.set_back",
  "waiver.granted",
  "waiver.ended",
  "gate.retried",
  "approval.approved",
  "approval.rejected",
  "approval.withdrawn",
  "approval.void",
  "approval.used",
  "approval.freed",
  "attempt.indeterminate",
  "attempt.resent",
  "attempt.committed",
  "attempt.not_committed",
];
const ANSWERS = {
  allowed: ({ answer }) => answer?.allowed,
  "allowed again": ({ answer }) => answer?.replayed,
  "allowed under a waiver": ({ answer }) => answer?.allowed && answer.waivers,
  "a shadow rule would deny": ({ answer }) => answer?.wouldDeny,
  "own approval refused": ({ refusal }) => refusal?.code === "self_approval",
  "narrow pin broken": ({ answer }) => answer?.changed?.some?.(({ failure }) => failure),
  "allowed on a read by value": ({ answer, input }) => answer?.allowed && input.reads?.[0].value,
  "history incomplete": ({ refusal }) => refusal?.code === "history_incomplete",
  "decision not carried forward": ({ refusal }) => refusal?.detail.includes("person's decision"),
  settled: ({ answer }) => answer?.settled,
  "not yet settled": ({ answer }) => answer?.settled === false,
  "carried forward": ({ call, answer }) => call === "carryForward" && answer,
  superseded: ({ call, answer }) => call === "publish" && answer?.staleCount > 0,
  receipt: ({ answer }) => answer?.receipt,
  attestation: ({ answer }) => answer?.attestation,
  "ordinary commit after a resend": ({ answer }) =>
    answer?.noReceipt === "ordinary_target" && answer.attempt.sends > 1,
  "ordinary refusal": ({ answer }) => answer?.attempt?.outcome?.reason === "rejected",
  "sent under a pinned version": ({ input, sent }) => sent && /^v/.test(input.token),
  "outcome found by a person": ({ call, answer }) => call === "found" && answer,
  "result refused": ({ call, refusal }) => call === "result" && refusal?.code === "forbidden",
  "refused during a restore": ({ refusal }) => refusal?.detail.includes("while a restore"),
  lost: ({ refusal }) => refusal?.code === "unavailable",
};

/** What a set of runs must have met. One that never meets a case proves nothing about it. */
export const EXPECTED = [
  ...SENDERS_EXPECTED,
  ...PROXY_EXPECTED,
  ...Object.keys(ANSWERS).map((name) => `answer: ${name}`),
  ...Object.keys(DENIALS).map((code) => `denial: ${code}`),
  ...EVENTS.map((type) => `event: ${type}`),
  "event: lineage.deleted, as it expired",
  ...FAULTS.map((fault) => `fault: ${fault}`),
];

export function countCoverage({ operations, events, journal = [] }, count) {
  for (const operation of operations) {
    if (operation.answer?.allowed === false) count(`denial: ${operation.answer.code}`);
    for (const [name, is] of Object.entries(ANSWERS)) if (is(operation)) count(`answer: ${name}`);
  }
  for (const { type } of events) if (EVENTS.includes(type)) count(`event: ${type}`);
  for (const { body } of journal) {
    const { type, data } = JSON.parse(body);
    if (type === "lineage.deleted" && data.reason) count("event: lineage.deleted, as it expired");
  }
}
