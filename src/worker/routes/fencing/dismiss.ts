import { attemptAnswer, dismissInput } from "#core/fencing/calls.ts";
import { route } from "../../http/route.ts";
import { ATTEMPT, attemptParams, portsOf } from "./shared.ts";

export const dismissAttemptRoute = route({
  id: "dismissAttempt",
  method: "post",
  path: `${ATTEMPT}/dismiss`,
  summary: "Stop an indeterminate or disputed attempt from asking for attention",
  access: "admin",
  params: attemptParams,
  body: dismissInput,
  answer: attemptAnswer,
  handle: (call) =>
    portsOf(call).call("dismissAttempt", { ...call.body, attemptId: call.params.attemptId }),
});
