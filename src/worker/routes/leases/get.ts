import { leaseAnswer } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams, lineageOf } from "../lineage.ts";

export const getLeaseRoute = route({
  id: "getLease",
  method: "get",
  path: `${L}/leases/{leaseId}`,
  summary: "Read a lease",
  access: "read",
  params: leaseParams,
  answer: leaseAnswer,
  handle: (call) => lineageOf(call)("getLease", call.params),
});
