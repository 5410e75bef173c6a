import { route } from "../../http/route.ts";
import { allow, gateOnceInput } from "../../../core/schemas/lease.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";

export const gateOnceRoute = route({
 id: "gateOnce",
 method: "post",
 path: `${L}/gate`,
 summary: "Take and consume a lease in one call",
 access: "gate",
params: lineageParams,idempotent: true, denies: true, body: gateOnceInput, answer: allow, handle: (call) => lineageOf(call)("gateOnce", { ...call.body, idempotencyKey: call.idempotencyKey }),
});
