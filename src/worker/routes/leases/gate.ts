import { allow, gateInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams, lineageOf } from "../lineage.ts";

export const gateRoute = route({
  id: "gate",
  method: "post",
  path: `${L}/leases/{leaseId}/gate`,
  summary: "Consume a lease if it still holds",
  access: "gate",
  params: leaseParams,
  denies: true,
  body: gateInput,
  answer: allow,
  handle: (call) => lineageOf(call)("gate", { ...call.body, leaseId: call.params.leaseId }),
});
