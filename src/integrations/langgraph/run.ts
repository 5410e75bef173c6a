import type { AttemptResult } from "#client/attempts.ts";
import { digest, effectDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { AnyRun } from "./context.ts";
import { stoppedUnlessUsed } from "./first-use.ts";
import type { FencedGraphOptions } from "./options.ts";
import type { FencedRequest } from "./progress.ts";
import { type Progress, type Step, seal } from "./progress.ts";
import { concluded, type Stop } from "./result.ts";
import type { Update } from "./state.ts";

export type Run = AnyRun<FencedGraphOptions>;

/** The service finds the run's decisions by this. */
export const referenceOf = ({ progress }: AnyRun) => `langgraph/${progress.runId}`;

/** A lease is forgotten an hour after it expires, and an onceKey never. */
export const defaultOnceKey = ({ artifact }: FencedRequest, ofEffect: string) =>
  `langgraph/${digest("langgraph", { artifact, ofEffect })}`;

/** The raw effect and token, which live only as long as the node that asked for them. */
export async function lookUp({ options, request, config }: Omit<Run, "progress">) {
  const { effect, target, operation, onceKey } = await options.effect(request, config);
  const precondition = await options.precondition(request, config);
  assertJson(effect);
  const ofEffect = effectDigest({ effect, target, operation });
  const once = onceKey ?? defaultOnceKey(request, ofEffect);
  return {
    terms: { effect, target, operation, onceKey: once, precondition },
    digests: {
      effectDigest: ofEffect,
      termsDigest: digest("langgraph", { precondition, onceKey: once }),
    },
  };
}

export type Terms = Awaited<ReturnType<typeof lookUp>>["terms"];

/** The effect and precondition, if the lookups still give the ones that were put up for approval. */
export async function boundTerms(run: Run): Promise<Terms | Stop> {
  const { terms, digests } = await lookUp(run);
  if (digests.effectDigest !== run.progress.effectDigest) return { cause: "effect_changed" };
  return digests.termsDigest === run.progress.termsDigest
    ? terms
    : { cause: "precondition_changed" };
}

export function movedTo(
  { request, progress, options }: AnyRun,
  next: Step,
  more?: Partial<Progress>,
) {
  return seal(request, { ...progress, askAgain: undefined, ...more, next }, options.secret);
}

export function goTo(run: Run, next: Step, more?: Partial<Progress>) {
  return { fencedProgress: movedTo(run, next, more), fencedResult: null };
}

/** Ends the run on the attempt's outcome, or asks what to do if it has none. */
export function follow(run: Run, done: AttemptResult): Update {
  const fencedResult = concluded(done);
  return fencedResult ? { fencedResult } : goTo(run, "recover", { leaseId: done.attempt.leaseId });
}

async function attemptInHistory(run: Run): Promise<AttemptResult | undefined> {
  const { options, lineage } = run;
  const query = { reference: referenceOf(run), lineage: lineage.name };
  for await (const { allowed, leaseId } of options.stillholds.operations.findDecisions(query)) {
    const found = allowed && leaseId && (await lineage.attempts.find(leaseId));
    if (found) return found;
  }
  return undefined;
}

/** The checkpoint may be behind: another worker, or this one before a crash, may have made the attempt. */
async function attemptOf(run: Run): Promise<AttemptResult | undefined> {
  const { lineage, progress } = run;
  const known =
    (progress.leaseId && (await lineage.attempts.find(progress.leaseId))) ||
    (await attemptInHistory(run));
  if (known) return known;
  // History is silent on events that still wait for D1, and some may have got there only just now.
  if ((await lineage.status()).history.pending > 0) {
    for await (const { id, reference } of lineage.attempts.list()) {
      if (reference === referenceOf(run)) return lineage.attempts.get(id);
    }
  }
  return attemptInHistory(run);
}

/** Stops, unless the run turns out to have made its attempt. Then the result is that attempt's outcome. */
export async function stop(run: Run, why: Stop): Promise<Update> {
  const done = await attemptOf(run);
  if (done) return follow(run, done);
  const onceKey = async () => {
    const terms = await boundTerms(run);
    return "cause" in terms ? undefined : terms.onceKey;
  };
  return { fencedResult: await stoppedUnlessUsed(run, why, onceKey) };
}
