import { order, prepareInput } from "#core/fencing/calls.ts";
import { prepare } from "../../fencing/effects.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams } from "../lineage.ts";
import { portsOf } from "./shared.ts";

export const prepareRoute = route({
  id: "prepare",
  method: "post",
  path: `${L}/leases/{leaseId}/prepare`,
  summary: "Consume a fenced lease, for a caller that sends the effect itself",
  access: "gate",
  params: leaseParams,
  denies: true,
  body: prepareInput,
  answer: order,
  handle: (call) => prepare(portsOf(call), call.params.leaseId, call.body),
});
