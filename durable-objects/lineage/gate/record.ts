import { DENIALS } from "#core/codes.ts";
import type { Denial } from "#core/schemas/lease.ts";
import type { LineageContext } from "../context.ts";
import type { Reason } from "./gate-order.ts";

export function newDecisionId(context: LineageContext): string {
  // The time comes first so that D1's index grows at one end.
  return `dec_${context.now.toString(36)}${context.ports.randomHex(10)}`;
}

interface About {
  leaseId?: string;
  reference?: string | undefined;
  [detail: string]: unknown;
}

export function recordDecision(
  context: LineageContext,
  type: `${string}.${string}`,
  decisionId: string,
  about: About,
): void {
  context.record(
    type,
    { decisionId, ...about },
    { subject: decisionId, reference: about.reference },
  );
}

export function deny(
  context: LineageContext,
  type: `${string}.denied`,
  reason: Reason,
  about: About,
): Denial {
  const decisionId = newDecisionId(context);
  recordDecision(context, type, decisionId, { ...about, ...reason });
  return {
    allowed: false,
    decisionId,
    ...reason,
    next: DENIALS[reason.code],
    leaseId: about.leaseId,
  };
}
