import { leaseAnswer, outcomeInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams, lineageOf } from "../lineage.ts";

export const reportOutcomeRoute = route({
  id: "reportOutcome",
  method: "post",
  path: `${L}/leases/{leaseId}/outcome`,
  summary: "Report what became of an allowed effect",
  access: "gate",
  params: leaseParams,
  body: outcomeInput,
  answer: leaseAnswer,
  handle: (call) =>
    lineageOf(call)("reportOutcome", { ...call.body, leaseId: call.params.leaseId }),
});
