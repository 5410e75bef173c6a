import { order, recoverInput } from "#core/fencing/calls.ts";
import { recover } from "../../fencing/effects.ts";
import { route } from "../../http/route.ts";
import { ATTEMPT, attemptParams, portsOf, toTheEnd } from "./shared.ts";

export const recoverAttemptRoute = route({
  id: "recoverAttempt",
  method: "post",
  path: `${ATTEMPT}/recover`,
  summary: "Resend or resolve an attempt whose outcome is unknown",
  access: "gate",
  params: attemptParams,
  body: recoverInput,
  answer: order,
  handle: (call) => toTheEnd(call, recover(portsOf(call), call.params.attemptId, call.body)),
});
