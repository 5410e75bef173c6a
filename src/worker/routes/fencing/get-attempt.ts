import { attemptAnswer } from "#core/fencing/calls.ts";
import { readAttempt, withReceipt } from "../../fencing/attempts.ts";
import { route } from "../../http/route.ts";
import { ATTEMPT, attemptParams, portsOf } from "./shared.ts";

export const getAttemptRoute = route({
  id: "getAttempt",
  method: "get",
  path: ATTEMPT,
  summary: "Read an attempt, with its receipt if it has one",
  access: "read",
  params: attemptParams,
  answer: attemptAnswer,
  async handle(call) {
    const ports = portsOf(call);
    return withReceipt(ports, await readAttempt(ports, call.params.attemptId));
  },
});
