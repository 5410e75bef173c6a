import type { Context } from "./context.ts";
import { ClaimError } from "./errors.ts";
import { checkAll, settle, type Verdicts, verdictsIn } from "./evaluate.ts";
import { Files } from "./files.ts";
import { Tree } from "./git/tree.ts";
import { checkView, originOf, viewing } from "./look.ts";
import { definitionOf } from "./predicates/index.ts";
import { recordPath } from "./store/paths.ts";
import { type ClaimRecord, identity, parseRecord } from "./store/record.ts";
import { unknown } from "./verdict.ts";

/** Where HEAD left `ref`. A shallow clone may not show that, and then `ref` itself serves. */
export async function resolveBase(ref: string, { git }: Context): Promise<string> {
  const commit = git.isRepository ? await git.commit(ref) : undefined;
  if (!commit) {
    throw new ClaimError("base_unusable", `The base ${ref} is not in this clone. Fetch it first.`);
  }
  const fork = await git.run(["merge-base", commit, "HEAD"], { accept: [0, 1] });
  return String(fork).trim() || commit;
}

/** A claim as it stood at the base, or nothing if it is younger. */
async function recordAt(tree: Tree, base: string, id: string, current?: ClaimRecord) {
  const bytes = await tree.read(recordPath(id));
  if (bytes) return parseRecord(id, bytes);
  if (current?.state !== "stale" && current?.state !== "verified") return undefined;
  // The record may have been committed later than it was pinned, or never.
  const origins = current.while.map(originOf);
  const earlier = await tree.git.ancestors(base);
  const older = origins.every(
    ({ commit, uncommitted }) => !uncommitted && (!commit || earlier.has(commit)),
  );
  return older ? ({ ...current, state: "verified" } satisfies ClaimRecord) : undefined;
}

/** Of these stale claims, the ones that were already stale at the base. Doubt excuses none. */
export async function staleAtBase(
  ids: readonly string[],
  known: ReadonlyMap<string, ClaimRecord>,
  { base, verdicts }: { base: string; verdicts: Verdicts },
  context: Context,
): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const tree = await Tree.at(context.git, base);
  const then = new Map<string, ClaimRecord>();
  const wanted = new Set(ids);
  for (const id of wanted) {
    const current = known.get(id);
    const record = await recordAt(tree, base, id, current).catch(() => undefined);
    if (!record) continue;
    // Sharing the predicates lets a verdict on the outside world be used again.
    const same = current && identity(current) === identity(record);
    then.set(id, same ? { ...record, while: current.while } : record);
    for (const link of record.dependsOn ?? []) wanted.add(link.id);
  }
  const past = viewing(context, new Files(tree, false));
  const records = [...then.values()];
  const earlier = await checkAll(records, past, async (predicate) => {
    const { follows } = definitionOf(predicate);
    if (follows === "opaque") return unknown("it cannot be run at the base");
    return (follows === "world" && verdicts.get(predicate)) || checkView(predicate, past);
  });
  const reports = settle(records, verdictsIn(earlier));
  return new Set(
    ids.filter(
      (id) => then.get(id)?.while === known.get(id)?.while && reports.get(id)?.state === "stale",
    ),
  );
}
