import type { ToolExecutionOptions } from "ai";
import { askPermit, type GuardRules, type Permit } from "#client/guard.ts";
import type { Lineage } from "#client/lineage.ts";
import type { Tracker } from "#client/tracker.ts";
import { digest, effectDigest } from "#core/digest.ts";
import { timestamp } from "#core/time.ts";
import { hasCode } from "../has-code.ts";
import { type ToolDenial, toolDenial } from "./denial.ts";

const DEFAULT_EXPIRY_MS = 7 * 24 * 3_600_000;

export interface GuardToolOptions<Input> extends Omit<GuardRules<Input>, "assurance"> {
  lineage: Lineage;
  /** Pins what the service already keeps: a source's fact, a lineage's fact or an artifact. */
  pin?: ((reads: Tracker, input: Input) => unknown) | undefined;
  /** How long a call may wait for its approval. Default: seven days. */
  expiresAfterMs?: number | undefined;
}

type Call = Pick<ToolExecutionOptions, "toolCallId" | "messages" | "abortSignal">;

/**
 * The artifact that stands for one call. Any process can work its id out from the messages.
 * Some providers number their calls anew in each turn, so earlier results under the id count too.
 */
function proposalId<Input>(options: GuardToolOptions<Input>, effect: Input, call: Call): string {
  const { toolCallId, messages } = call;
  const earlier = messages
    .flatMap((message) => (message.role === "tool" ? message.content : []))
    .filter((part) => part.type === "tool-result" && part.toolCallId === toolCallId).length;
  const identity = { toolCallId, earlier, effectDigest: effectDigest({ ...options, effect }) };
  return `tool-call/${digest("tool-call", identity).slice("sha256:".length)}`;
}

/** Pins the facts as they are when the model makes the call, before anyone is asked. */
export async function propose<Input>(options: GuardToolOptions<Input>, input: Input, call: Call) {
  const { lineage, target, operation, expiresAfterMs = DEFAULT_EXPIRY_MS } = options;
  const signal = call.abortSignal;
  const reads = lineage.track();
  const readers = Object.entries(await options.facts(input));
  await Promise.all(readers.map(([key, read]) => reads.observe(key, read, { signal })));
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
  call: Call,
): Promise<Permit<Input> | ToolDenial> {
  const id = proposalId(options, input, call);
  try {
    const permit = await askPermit(
      options.lineage,
      { ...options, onceKey: options.onceKey ?? (() => id) },
      { id, revision: 1 },
      input,
      { signal: call.abortSignal, reference: call.toolCallId || undefined },
    );
    return permit.allowed ? permit : toolDenial(permit);
  } catch (error) {
    if (!hasCode(error, "artifact_not_found", "lineage_not_found")) throw error;
    const detail = `No call of ${options.operation} with these arguments was put up for approval.`;
    return toolDenial({ code: "effect_not_authorized", detail });
  }
}
