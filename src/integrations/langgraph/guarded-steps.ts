// The nodes of the graph for an ordinary API. The gate and the call itself are `guard`'s.

import { StillholdsError } from "#client/error.ts";
import { runUnder } from "#client/guard.ts";
import { askPermit } from "#client/permit.ts";
import { digest, effectDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { AnyRun } from "./context.ts";
import { firstUseOf, stoppedUnlessUsed } from "./first-use.ts";
import { stopFor } from "./leasing.ts";
import type { GuardedGraphOptions } from "./options.ts";
import type { Progress, Step } from "./progress.ts";
import { askApproval, tellPending } from "./prompt.ts";
import { firstProgress, objection, requestOf } from "./request.ts";
import { FORMAT, type GuardedGraphResult, passedOver, type Stop, stopped } from "./result.ts";
import { defaultOnceKey, movedTo, referenceOf } from "./run.ts";
import type { GuardedUpdate } from "./state.ts";

export type GuardedRun<Effect> = AnyRun<GuardedGraphOptions<Effect>>;

async function lookUp<Effect>({ options, request, config }: Omit<GuardedRun<Effect>, "progress">) {
  const action = await options.effect(request, config);
  assertJson(action.effect);
  const ofEffect = effectDigest(action);
  const onceKey = action.onceKey ?? defaultOnceKey(request, ofEffect);
  const digests = { effectDigest: ofEffect, termsDigest: digest("langgraph", { onceKey }) };
  return { action, onceKey, digests };
}

/** What `effect` gives, if it still gives what was put up for approval. */
async function boundAction<Effect>(run: GuardedRun<Effect>) {
  const { digests, ...found } = await lookUp(run);
  const { effectDigest, termsDigest } = run.progress;
  const isSame = digests.effectDigest === effectDigest && digests.termsDigest === termsDigest;
  return isSame ? found : undefined;
}

function goTo<Effect>(run: GuardedRun<Effect>, next: Step, more?: Partial<Progress>) {
  return { guardedProgress: movedTo(run, next, more), guardedResult: null };
}

export async function bind<Effect>(
  given: unknown,
  { options, config }: Pick<GuardedRun<Effect>, "options" | "config">,
): Promise<GuardedUpdate> {
  const request = await requestOf("guardedRequest", given, { options, config });
  const start = { options, config, request, lineage: options.stillholds.lineage(request.lineage) };
  const progress = await firstProgress(start, (await lookUp(start)).digests);
  return { ...goTo({ ...start, progress }, "approve"), guardedRequest: request };
}

/** LangGraph runs this from the top again when the answer comes. */
export async function approve<Effect>(run: GuardedRun<Effect>): Promise<GuardedUpdate> {
  const { approval, shadow } = run.options;
  if (!shadow) {
    const why = await reasonNotToAsk(run);
    if (why) return stop(run, why);
  }
  const approved = approval ? true : askApproval(run);
  if (approved === undefined) return goTo(run, "approve", { askAgain: true });
  return approved ? goTo(run, "run") : stop(run, { cause: "approval_declined" });
}

async function reasonNotToAsk<Effect>(run: GuardedRun<Effect>): Promise<Stop | undefined> {
  const why = objection(await run.lineage.artifacts.get(run.request.artifact), run.progress);
  if (why) return why;
  const bound = await boundAction(run);
  if (!bound) return { cause: "effect_changed" };
  const use = await firstUseOf(run, bound.onceKey);
  return use?.outcome === "done" ? { cause: "effect_already_used" } : undefined;
}

/** The gate and the call share a node, because an allow in a checkpoint would grow old. */
export async function runEffect<Effect>(run: GuardedRun<Effect>): Promise<GuardedUpdate> {
  const { options, request, config } = run;
  const bound = await boundAction(run);
  if (!bound) return stop(run, { cause: "effect_changed" });
  const { effect, target, operation, onceKey } = bound.action;
  const rules = { ...options, target, operation, onceKey: onceKey ? () => onceKey : undefined };
  const { signal } = config;
  const permit = await askPermit(run.lineage, rules, request.artifact, effect, {
    signal,
    reference: referenceOf(run),
    defaultOnceKey: () => bound.onceKey,
  });
  const done = permit.allowed ? await runUnder(permit, rules, signal) : permit;
  if (!done.allowed) {
    const isPending = done.code === "approval_required" && done.approval?.state === "pending";
    if (isPending) return goTo(run, "wait", { approvalId: done.approval?.id });
    return stop(run, stopFor(done));
  }
  const { decisionId, value, shadowDenial } = done;
  const wouldStop = shadowDenial && passedOver(stopFor(shadowDenial));
  return { guardedResult: { format: FORMAT, status: "done", decisionId, value, wouldStop } };
}

/** No answer counts. The gate says whether the approval has been given. */
export async function wait<Effect>(run: GuardedRun<Effect>): Promise<GuardedUpdate> {
  const { approvalId } = run.progress;
  if (approvalId === undefined) return { guardedResult: stopped({ cause: "malformed" }) };
  if ((await run.lineage.approvals.get(approvalId)).state === "pending")
    tellPending(run, approvalId);
  return goTo(run, "run");
}

/** Stops, unless this run turns out to have been allowed: on another worker, or before a crash. */
async function stop<Effect>(run: GuardedRun<Effect>, why: Stop): Promise<GuardedUpdate> {
  const onceKey = async () => (await boundAction(run))?.onceKey;
  return { guardedResult: (await ownUse(run)) ?? (await stoppedUnlessUsed(run, why, onceKey)) };
}

async function ownUse<Effect>(run: GuardedRun<Effect>): Promise<GuardedGraphResult | undefined> {
  const query = { reference: referenceOf(run), lineage: run.lineage.name };
  let lags = false;
  const onMayLackNewest = () => {
    lags = true;
  };
  const decisions = run.options.stillholds.operations.findDecisions(query, { onMayLackNewest });
  for await (const { allowed, id: decisionId, reported } of decisions) {
    if (!allowed || reported?.outcome === "failed_no_effect") continue;
    if (reported?.outcome === "done") return { format: FORMAT, status: "done", decisionId };
    return stopped({ cause: "outcome_unknown", decisionId });
  }
  if (!lags) return undefined;
  throw new StillholdsError(
    "unavailable",
    `The history of ${run.lineage.name} lags, so it is not known whether this run's effect was allowed. Resume the thread later.`,
  );
}
