import type { Caller } from "#core/access.ts";
import { decisionRecordOf, isDecision, lineageOfStream } from "#core/decision-record.ts";
import { attempt } from "#core/fencing/attempt.ts";
import { quote, Refusal } from "#core/problem.ts";
import { pinId } from "#core/revision.ts";
import { type Explanation, publication } from "#core/schemas/audit.ts";
import type { Env } from "#platform/env.ts";
import { withReceipt } from "../fencing/attempts.ts";
import { currentKey } from "../fencing/key-ring.ts";
import { publicationsBehind } from "./closure.ts";
import { eventsOfDecision } from "./decisions.ts";
import { caughtUp } from "./history.ts";

/** Why a decision fell as it did, from history alone. */
export async function explain(
  env: Env,
  caller: Caller,
  decisionId: string,
  after: number | undefined,
): Promise<Explanation> {
  const { events, failure } = await caughtUp(
    env,
    () => eventsOfDecision(env, caller, decisionId),
    (found) => found.events.map((event) => lineageOfStream(event.stream)),
  );
  const own = events.find(isDecision);
  if (!own) {
    throw (
      failure ??
      new Refusal(
        "decision_not_found",
        `History has no decision ${quote(decisionId)} in the lineages that this key reaches. ` +
          "It may still be waiting for D1, or be older than history is kept.",
      )
    );
  }
  const closure = await publicationsBehind(env, own, after);
  const published = closure.events.map(({ data, at, actor }) => ({
    ...publication.parse(data),
    publishedAt: at,
    publishedBy: actor,
  }));
  const fenced = events.findLast(({ type }) => type.startsWith("attempt."));
  const signer = { signingKey: () => currentKey(env) };
  const decision = decisionRecordOf(own, events);
  const judged = new Map(decision.judged?.map((pin) => [pinId(pin), pin.judgedOn]));
  return {
    decision,
    revisions: published.map(({ dependencies: _, ...revision }) => revision),
    facts: published.flatMap(({ artifact, dependencies }) =>
      dependencies.flatMap((pin) =>
        "key" in pin ? { ...pin, pinnedBy: artifact, judgedOn: judged.get(pinId(pin)) } : [],
      ),
    ),
    complete: closure.complete,
    ...(fenced && (await withReceipt(signer, attempt.parse(fenced.data.attempt)))),
    events,
    next: closure.next,
  };
}
