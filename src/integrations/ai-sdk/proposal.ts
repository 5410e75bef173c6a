import type { Tool } from "ai";
import { hasCode } from "#client/has-code.ts";
import type { Lineage } from "#client/lineage.ts";
import {
  askPermit,
  type GuardRules,
  lineageFor,
  type Permit,
  type WhichLineage,
} from "#client/permit.ts";
import { pinAll } from "#client/readers.ts";
import type { Tracker } from "#client/tracker.ts";
import type { CallOptions } from "#client/transport.ts";
import { digest, effectDigest } from "#core/digest.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import { timestamp } from "#core/time.ts";
import { afterUnknownOutcome, type ToolDenial, toolDenial } from "./denial.ts";

const DEFAULT_EXPIRY_MS = 7 * 24 * 3_600_000;
const ID_PREFIX = "tool-call/";

export interface GuardToolOptions<Input> extends Omit<GuardRules<Input>, "assurance"> {
  /** Where the calls are kept. Give a function, so that every chat about one thing shares it. */
  lineage: WhichLineage<Input>;
  /** Pins what the service already keeps: a source's fact, a lineage's fact or an artifact. */
  pin?: ((reads: Tracker, input: Input) => unknown) | undefined;
  /** How long a call may wait for its approval. Default: seven days. */
  expiresAfterMs?: number | undefined;
}

/** What `execute` is told of its call. The name of this type takes other parameters in `ai` 6 and 7. */
export type ToolCall = Parameters<NonNullable<Tool["execute"]>>[1];

/**
 * The artifact that stands for one call. Any process can work its id out from the messages.
 * Some providers number their calls anew in each turn, so earlier results under the id count too.
 */
function proposalId<Input>(
  options: GuardToolOptions<Input>,
  effect: Input,
  call: ToolCall,
): string {
  const { toolCallId, messages } = call;
  const earlier = messages
    .flatMap((message) => (message.role === "tool" ? message.content : []))
    .filter((part) => part.type === "tool-result" && part.toolCallId === toolCallId).length;
  const identity = { toolCallId, earlier, effectDigest: effectDigest({ ...options, effect }) };
  return ID_PREFIX + digest("tool-call", identity).slice("sha256:".length);
}

/** Pins the facts as they are when the model makes the call, before anyone is asked. */
export async function propose<Input>(
  options: GuardToolOptions<Input>,
  input: Input,
  call: ToolCall,
): Promise<void> {
  const { target, operation, expiresAfterMs = DEFAULT_EXPIRY_MS } = options;
  const lineage = lineageFor(options.lineage, input);
  const signal = call.abortSignal;
  const reads = lineage.track();
  await pinAll(reads, await options.facts(input), { signal });
  await options.pin?.(reads, input);
  try {
    await reads.publish(
      {
        id: proposalId(options, input, call),
        kind: "tool-call",
        payload: { toolCallId: call.toolCallId, target, operation },
        effects: [{ effect: input, target, operation }],
        // What else the model read cannot be known here.
        completeness: "declared",
        expiresAt: timestamp(Date.parse(lineage.transport.now()) + expiresAfterMs),
        expectedRevision: 0,
      },
      { signal },
    );
  } catch (error) {
    // The first pins stay. Newer ones would let an approval pass on facts that it never saw.
    if (!hasCode(error, "revision_conflict")) throw error;
  }
}

/** Gates a call on the facts that were pinned when it was made. */
export async function admit<Input>(
  options: GuardToolOptions<Input>,
  input: Input,
  call: ToolCall,
): Promise<Permit<Input> | ToolDenial> {
  const lineage = lineageFor(options.lineage, input);
  const signal = call.abortSignal;
  const own = { id: proposalId(options, input, call), revision: 1 };
  const search = { lineage, own, digest: effectDigest({ ...options, effect: input }), signal };
  try {
    const unsettled = options.deduplicatesForMs ? await unsettledCall(search) : undefined;
    const permit = await askPermit(lineage, options, unsettled ?? own, input, {
      signal,
      reference: call.toolCallId || undefined,
      defaultOnceKey: ({ id }) => id,
      askedBefore: unsettled ? undefined : () => waitingCall(search),
    });
    if (permit.allowed) return permit;
    return unsettled ? afterUnknownOutcome(permit) : toolDenial(permit);
  } catch (error) {
    if (!hasCode(error, "artifact_not_found", "lineage_not_found")) throw error;
    const detail = `No call of ${options.operation} with these arguments was put up for approval.`;
    return toolDenial({ code: "effect_not_authorized", detail });
  }
}

/** A model cannot resume a call. It makes a new one with the same arguments, which takes up the old. */
interface Search extends CallOptions {
  lineage: Lineage;
  own: RevisionRef;
  /** Of the effect. */
  digest: string;
}

/** An earlier call with these arguments whose approval is given or pending. */
async function waitingCall(search: Search): Promise<RevisionRef | undefined> {
  for (const state of ["approved", "pending"] as const) {
    for await (const approval of search.lineage.approvals.list({ state }, search)) {
      if (isSameCall(approval, search)) return takeUp(approval.artifact, search);
    }
  }
  return undefined;
}

/** An earlier call with these arguments that may have run, and may still be tried again. */
async function unsettledCall(search: Search): Promise<RevisionRef | undefined> {
  for await (const lease of search.lineage.leases.unknownOutcomes(search)) {
    const { outcome, retryUntil = "" } = lease;
    const mayRetry = outcome !== "failed_no_effect" && retryUntil > search.lineage.transport.now();
    if (mayRetry && isSameCall(lease, search)) return takeUp(lease.artifact, search);
  }
  return undefined;
}

function isSameCall(earlier: { artifact: RevisionRef; effectDigest: string }, search: Search) {
  return earlier.effectDigest === search.digest && earlier.artifact.id.startsWith(ID_PREFIX);
}

/** The gate will check the earlier call's pins. This call's own must hold too, as `pin` may add others. */
async function takeUp(earlier: RevisionRef, search: Search): Promise<RevisionRef | undefined> {
  const { status, retiredAt } = await search.lineage.artifacts.get(search.own, search);
  return status === "fresh" && !retiredAt ? earlier : undefined;
}
