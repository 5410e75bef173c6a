import type { Caller } from "#core/access.ts";
import { revisionName } from "#core/describe.ts";
import type { IntegrityInput, IntegrityReport } from "#core/schemas/lineage.ts";
import { layout } from "#migrations/lineage/index.ts";
import { checkChain } from "#platform/object/check-chain.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findCause, refOf } from "../graph/rows.ts";
import { isFaulted, stateOf } from "../state.ts";
import { fault } from "./fault.ts";
import { groundsFor, misjudgedPins, stepAfter } from "./recompute.ts";

const NAMED_PROBLEMS = 20;

/** Checks one bounded part of the store and of its history, and faults the lineage if it fails. */
export async function checkIntegrity(
  context: LineageContext,
  { after }: IntegrityInput,
  caller: Caller,
): Promise<IntegrityReport> {
  const chain = await checkChain(context, after?.seq ?? 0);
  return context.transact(caller, () => {
    const statuses = checkStatuses(context, after?.revision ?? 0);
    const problems = [
      ...(after ? [] : sqliteProblems(context)).map((detail) => ({
        check: "sqlite" as const,
        detail,
      })),
      ...statuses.problems.map((detail) => ({ check: "statuses" as const, detail })),
      ...(chain.problem ? [{ check: "history" as const, detail: chain.problem }] : []),
    ].slice(0, NAMED_PROBLEMS);
    const [first] = problems;
    if (first) fault(context, "integrity", first.detail);
    const more = !first && (chain.more || statuses.more);
    return {
      ok: !first,
      problems,
      faulted: isFaulted(context),
      next: more ? { revision: statuses.last, seq: chain.seq } : null,
    };
  });
}

export function sqliteProblems(context: LineageContext): string[] {
  const pages = Array.from(context.sql.exec("pragma quick_check").raw(), ([line]) => String(line));
  // SQLite's own check would pass over a small store, whose one table declares no references.
  const orphans = layout.flatMap(({ name, references }) =>
    references.flatMap(({ column, table }) => {
      const text = `select 1 from ${name} where ${column} not in (select id from ${table}) limit 1`;
      return scalar(context, text)
        ? `A row of ${name} names a row of ${table} that is missing.`
        : [];
    }),
  );
  return [
    ...pages.filter((line) => line !== "ok").map((line) => `SQLite reports: ${line}.`),
    ...orphans,
  ];
}

function checkStatuses(context: LineageContext, after: number) {
  const problems: string[] = [];
  // An overflow leaves marks missing by design, and the lineage is faulted for it already.
  if (stateOf(context).faultCause === "overflow") return { problems, last: after, more: false };
  let last = after;
  for (const row of stepAfter(context, after)) {
    last = row.id;
    if (misjudgedPins(context, row).length > 0)
      problems.push(
        `A narrow pin of ${revisionName(refOf(row))} does not hold, and is stored as if it did.`,
      );
    const grounded = groundsFor(context, row) !== undefined;
    if (row.cause === null && grounded && !row.dormant) {
      problems.push(`${revisionName(refOf(row))} should be stale and is not marked so.`);
    } else if (row.cause !== null && !grounded) {
      const cause = findCause(context, row.cause);
      if (cause?.fact === null && cause.artifact === null) continue;
      problems.push(
        `${revisionName(refOf(row))} is marked stale though nothing it requires has moved.`,
      );
    }
  }
  return {
    problems,
    last,
    more: scalar(context, "select 1 from revisions where id > ? limit 1", last) !== null,
  };
}
