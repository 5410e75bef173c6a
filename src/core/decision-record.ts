import { type DecisionRecord, decisionDetails, reportedOutcome } from "./schemas/audit.ts";
import type { HistoryEvent } from "./schemas/history.ts";

export const ALLOW_TYPES = ["gate.allowed", "validation.passed"];

export function isDecision({ type }: { type: string }): boolean {
  return ALLOW_TYPES.includes(type) || type.endsWith(".denied");
}

export function lineageOfStream(stream: string): string {
  return stream.slice("lineage/".length);
}

/** A decision as history tells it. `later` may hold other decisions' events too. */
export function decisionRecordOf(event: HistoryEvent, later: HistoryEvent[]): DecisionRecord {
  const id = String(event.data.decisionId);
  const report = later.findLast(
    ({ type, data }) => type === "outcome.reported" && data.decisionId === id,
  );
  return {
    id,
    lineage: lineageOfStream(event.stream),
    seq: event.seq,
    at: event.at,
    type: event.type,
    allowed: ALLOW_TYPES.includes(event.type),
    key: event.actor,
    ...decisionDetails.parse(event.data),
    reported: report && reportedOutcome.parse({ ...report.data, at: report.at, by: report.actor }),
  };
}
