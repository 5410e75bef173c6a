import { attemptAnswer, executeInput } from "#core/fencing/calls.ts";
import { Refusal } from "#core/problem.ts";
import { execute } from "../../fencing/effects.ts";
import { route } from "../../http/route.ts";
import { L, leaseParams } from "../lineage.ts";
import { portsOf, toTheEnd } from "./shared.ts";

const UNKNOWN = [
  "attempt_indeterminate",
  "The effect may or may not have run. Recover the attempt, and do not take a new lease until then.",
] as const;

/** Only a commit is 2xx, so that `curl -f … && next` is safe. */
const UNCOMMITTED = {
  prepared: UNKNOWN,
  indeterminate: UNKNOWN,
  not_committed: [
    "not_committed",
    "The target did not run the effect, and never will. Read the facts again, and take a new lease.",
  ],
  disputed: [
    "attempt_disputed",
    "The target gave two outcomes. Check its records, then have an admin recover the lineage.",
  ],
} as const;

export const executeRoute = route({
  id: "execute",
  method: "post",
  path: `${L}/leases/{leaseId}/execute`,
  summary: "Consume a fenced lease and have the service send the effect",
  access: "gate",
  params: leaseParams,
  denies: true,
  body: executeInput,
  answer: attemptAnswer,
  async handle(call) {
    const answer = await toTheEnd(call, execute(portsOf(call), call.params.leaseId, call.body));
    if (!("attempt" in answer) || answer.attempt.state === "committed") return answer;
    const [code, detail] = UNCOMMITTED[answer.attempt.state];
    throw new Refusal(code, detail, answer);
  },
});
