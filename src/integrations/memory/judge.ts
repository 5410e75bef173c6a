import { evaluatePredicates } from "#claims/bindings.ts";
import type { LookOptions } from "#claims/context.ts";
import { messageOf } from "#claims/errors.ts";
import { inPool } from "#shared/pool.ts";
import { type Binding, type Bindings, textDigestOf } from "./bindings.ts";
import type { Memory } from "./provider.ts";

const READS_AT_ONCE = 16;

export type MemoryState = "valid" | "stale" | "suspect" | "unbound";

export interface MemoryVerdict {
  id: string;
  text: string | undefined;
  state: MemoryState;
  reason: string;
}

type Known = Omit<Memory, "id"> & { id: string };
type Standing = Pick<MemoryVerdict, "state" | "reason">;

const STATES = { PASS: "valid", FAIL: "stale", UNKNOWN: "suspect" } as const;

/** What can be said without a look at the evidence, or else the binding to evaluate. */
async function lookUp({ id, text, ended }: Known, bindings: Bindings): Promise<Standing | Binding> {
  if (ended) return { state: "stale", reason: ended };
  try {
    const binding = await bindings.read(id);
    if (!binding) return { state: "unbound", reason: "it has no binding" };
    if (text !== undefined && textDigestOf(text) !== binding.textDigest) {
      return { state: "unbound", reason: "it was edited after it was bound" };
    }
    if (binding.stale !== undefined) return { state: "stale", reason: binding.stale };
    if (text === undefined) return { state: "suspect", reason: "the result holds no text" };
    return binding;
  } catch (error) {
    return { state: "suspect", reason: messageOf(error) };
  }
}

/** A verdict for each memory, in order, from one view of the repository. */
export async function judge(
  memories: readonly Known[],
  bindings: Bindings,
  options: LookOptions & { write?: boolean },
): Promise<MemoryVerdict[]> {
  const found = await inPool(memories, READS_AT_ONCE, async (memory) => ({
    memory,
    entry: await lookUp(memory, bindings),
  }));
  const open = found.flatMap(({ entry }) => ("while" in entry ? entry : []));
  const groups = open.map((binding) => binding.while);
  const results = open.length > 0 ? await evaluatePredicates(groups, options) : [];
  const verdicts = new Map(open.map((binding, index) => [binding, results[index]]));

  return inPool(found, READS_AT_ONCE, async ({ memory: { id, text }, entry }) => {
    if ("state" in entry) return { id, text, ...entry };
    const { result = "UNKNOWN", reason = "it was not checked" } = verdicts.get(entry) ?? {};
    if (result === "FAIL" && options.write !== false) {
      // A store that cannot be written must not keep the verdict from the caller.
      await bindings
        .markStale(id, entry, reason)
        .catch((error) => options.onNote?.(`${id} was not recorded as stale: ${messageOf(error)}`));
    }
    return { id, text, state: STATES[result], reason };
  });
}
