import { allow, validateInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams, lineageOf } from "../lineage.ts";

export const validateRoute = route({
  id: "validate",
  method: "post",
  path: `${L}/leases/{leaseId}/validate`,
  summary: "Run the gate without consuming the lease",
  access: "gate",
  params: leaseParams,
  denies: true,
  body: validateInput,
  answer: allow,
  handle: (call) => lineageOf(call)("validate", { ...call.body, leaseId: call.params.leaseId }),
});
