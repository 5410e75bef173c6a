import { attemptAnswer } from "#core/fencing/calls.ts";
import { report } from "#core/fencing/report.ts";
import { recordResult } from "../../fencing/effects.ts";
import { route } from "../../http/route.ts";
import { ATTEMPT, attemptParams, portsOf } from "./shared.ts";

export const recordResultRoute = route({
  id: "recordResult",
  method: "post",
  path: `${ATTEMPT}/result`,
  summary: "Record what the target answered. Needs the scope adapter:NAME",
  access: "anyKey",
  params: attemptParams,
  body: report,
  answer: attemptAnswer,
  handle: (call) => recordResult(portsOf(call), call.params.attemptId, call.body),
});
