import { leaseAnswer, reasonInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams, lineageOf } from "../lineage.ts";

export const revokeLeaseRoute = route({
  id: "revokeLease",
  method: "post",
  path: `${L}/leases/{leaseId}/revoke`,
  summary: "Revoke an unused lease",
  access: "gate",
  params: leaseParams,
  body: reasonInput,
  answer: leaseAnswer,
  handle: (call) => lineageOf(call)("revokeLease", { ...call.body, leaseId: call.params.leaseId }),
});
