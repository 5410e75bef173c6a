import { leaseAnswer, leaseInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { bindPrecondition } from "../fencing/bind-precondition.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const acquireRoute = route({
  id: "acquire",
  method: "post",
  path: `${L}/leases`,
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
});
