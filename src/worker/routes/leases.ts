import * as z from "zod";
import { featureOfReads } from "#core/calls/call.ts";
import { type Offer, offerPrecondition } from "#core/fencing/binding.ts";
import { invalidField } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import {
  allow,
  gateInput,
  gateOnceInput,
  type LeaseInput,
  leaseAnswer,
  leaseInput,
  leasePage,
  leaseQuery,
  onceKeyAnswer,
  outcomeInput,
  reasonInput,
  revokedLeases,
  validateInput,
} from "#core/schemas/lease.ts";
import type { Env } from "#platform/env.ts";
import { flush } from "../audit/history.ts";
import { findAdapter, requireAdapter } from "../fencing/adapters.ts";
import { LINEAGE, leaseParams, lineageOf, lineageParams } from "../http/lineage-path.ts";
import { type Route, route } from "../http/route.ts";

export const leaseRoutes: Route[] = [
  route({
    id: "acquire",
    method: "post",
    path: `${LINEAGE}/leases`,
    summary: "Take a lease on one effect",
    access: "gate",
    params: lineageParams,
    idempotent: true,
    denies: true,
    body: leaseInput,
    answer: leaseAnswer,
    async handle(call) {
      const precondition = await bindPrecondition(call.env, call.params.lineage, call.body);
      return lineageOf(call)("acquire", {
        ...call.body,
        precondition,
        idempotencyKey: call.idempotencyKey,
      });
    },
  }),

  route({
    id: "validate",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/validate`,
    summary: "Run the gate without consuming the lease",
    access: "gate",
    params: leaseParams,
    denies: true,
    body: validateInput,
    answer: allow,
    handle: (call) =>
      lineageOf(call)(
        "validate",
        { ...call.body, leaseId: call.params.leaseId },
        featureOfReads(call.body),
      ),
  }),

  route({
    id: "gate",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/gate`,
    summary: "Consume a lease if it still holds",
    access: "gate",
    params: leaseParams,
    denies: true,
    idempotent: true,
    body: gateInput,
    answer: allow,
    handle: (call) =>
      lineageOf(call)(
        "gate",
        { ...call.body, leaseId: call.params.leaseId, idempotencyKey: call.idempotencyKey },
        featureOfReads(call.body),
      ),
  }),

  route({
    id: "gateOnce",
    method: "post",
    path: `${LINEAGE}/gate`,
    summary: "Take and consume a lease in one call",
    access: "gate",
    params: lineageParams,
    idempotent: true,
    denies: true,
    body: gateOnceInput,
    answer: allow,
    handle: (call) =>
      lineageOf(call)(
        "gateOnce",
        { ...call.body, idempotencyKey: call.idempotencyKey },
        featureOfReads(call.body),
      ),
  }),

  route({
    id: "reportOutcome",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/outcome`,
    summary: "Report what became of an allowed effect",
    access: ["gate", "approve"],
    params: leaseParams,
    body: outcomeInput,
    answer: leaseAnswer,
    handle: (call) =>
      lineageOf(call)("reportOutcome", { ...call.body, leaseId: call.params.leaseId }),
  }),

  route({
    id: "revokeLease",
    method: "post",
    path: `${LINEAGE}/leases/{leaseId}/revoke`,
    summary: "Revoke an unused lease",
    access: "gate",
    params: leaseParams,
    body: reasonInput,
    answer: leaseAnswer,
    handle: (call) =>
      lineageOf(call)("revokeLease", { ...call.body, leaseId: call.params.leaseId }),
  }),

  route({
    id: "revokeLeases",
    method: "post",
    path: `${LINEAGE}/leases/revoke`,
    summary: "Revoke every unused lease of a lineage",
    access: "gate",
    params: lineageParams,
    idempotent: true,
    body: reasonInput,
    answer: revokedLeases,
    handle: (call) =>
      lineageOf(call)("revokeLeases", { ...call.body, idempotencyKey: call.idempotencyKey }),
  }),

  route({
    id: "getLease",
    method: "get",
    path: `${LINEAGE}/leases/{leaseId}`,
    summary: "Read a lease",
    access: "read",
    params: leaseParams,
    answer: leaseAnswer,
    handle: (call) => lineageOf(call)("getLease", call.params),
  }),

  route({
    id: "getOnceKey",
    method: "get",
    path: `${LINEAGE}/once-keys`,
    summary: "Say which decision has used a onceKey",
    access: "read",
    params: lineageParams,
    query: z.strictObject({ onceKey: field.label }),
    answer: onceKeyAnswer,
    async handle(call) {
      const answer = await lineageOf(call)("getOnceKey", call.query);
      // The caller will look the decision up in history next.
      if (answer.usedBy) await flush(call.env, call.params.lineage);
      return answer;
    },
  }),

  route({
    id: "listLeases",
    method: "get",
    path: `${LINEAGE}/leases`,
    summary: "List leases, oldest first",
    access: "read",
    params: lineageParams,
    query: leaseQuery,
    answer: leasePage,
    handle: (call) => lineageOf(call)("listLeases", call.query),
  }),
];

/** Checks a lease's precondition against its adapter. The raw token goes no further. */
async function bindPrecondition(
  env: Env,
  lineage: string,
  { assurance, precondition, target, operation, effect }: LeaseInput,
): Promise<Offer | undefined> {
  if (assurance !== "fenced") {
    if (precondition) throw invalidField("precondition", 'needs assurance "fenced"');
    return undefined;
  }
  if (!precondition) throw invalidField("precondition", "is required for fenced assurance");
  const adapter = requireAdapter(
    precondition.adapter,
    await findAdapter(env, precondition.adapter),
  );
  return offerPrecondition(precondition, adapter, { lineage, target, operation, effect });
}
