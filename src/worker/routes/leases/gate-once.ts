import { allow, gateOnceInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const gateOnceRoute = route({
  id: "gateOnce",
  method: "post",
  path: `${L}/gate`,
  summary: "Take and consume a lease in one call",
  access: "gate",
  params: lineageParams,
  idempotent: true,
  denies: true,
  body: gateOnceInput,
  answer: allow,
  handle: (call) =>
    lineageOf(call)("gateOnce", { ...call.body, idempotencyKey: call.idempotencyKey }),
});
