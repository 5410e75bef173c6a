// The pages of a restore wait here until the last has come. Each is checked as it arrives, because
// the old graph is dropped before they are loaded, and by then it is too late to refuse one.

import { pageFlaw } from "#core/backup-page.ts";
import { KEPT_MS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { BackupPage, BackupRecord } from "#core/schemas/backup.ts";
import type { Job } from "#platform/object/host.ts";
import { inserter, nextId, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { stagedNames, stagedPages } from "./tables.ts";

const insertPage = inserter(stagedPages);
const insertName = inserter(stagedNames);
const selectPage = selecter(stagedPages, "where id = ?");

export const cannotRestore = (why: string) =>
  new Refusal("cannot_restore", `${why} Nothing was changed.`);

/** Pages are numbered from 1. */
export function stagedPage(context: LineageContext, id: number): BackupPage | undefined {
  const [row] = context.stored ? selectPage(context, id) : [];
  return row && JSON.parse(row.page);
}

export function stage(context: LineageContext, page: BackupPage): void {
  context.createStore();
  if (page.start) dropStaged(context);
  const id = nextId(context, stagedPages);
  const flaw = pageFlaw(page, selectPage(context, id - 1)[0]);
  if (flaw) throw cannotRestore(`Page ${id} ${flaw}.`);
  const names = newNames(context, page.records);
  if (!names)
    throw cannotRestore(`Page ${id} repeats a record, or names one that the export lacks.`);
  if (page.next !== null) for (const name of names) insertName(context, { name });
  insertPage(context, { id, at: context.now, next: page.next, page: JSON.stringify(page) });
  // Only the alarm clears the pages of a restore that is given up.
  context.wakeSoon();
}

/** Drops the pages of a restore whose last page never came. */
export const abandonedRestoreJob: Job<LineageContext> = {
  name: "abandoned-restore",
  dueAt: (context) =>
    scalar(
      context,
      "select at + ? from staged_pages order by id desc limit 1",
      KEPT_MS.abandonedRestore,
    ),
  run: dropStaged,
};

function dropStaged(context: LineageContext): void {
  context.sql.exec("delete from staged_pages");
  context.sql.exec("delete from staged_names");
}

/** The names that these records take. Undefined if one is taken, or a record needs one that is not. */
function newNames(context: LineageContext, records: BackupRecord[]): string[] | undefined {
  const taken = new Set<string>();
  const neededEarlier = new Set<string>();
  for (const record of records) {
    const { takes, needs = [] } = namesOf(record);
    if (takes.some((name) => taken.has(name)) || new Set(needs).size < needs.length)
      return undefined;
    for (const name of needs) if (!taken.has(name)) neededEarlier.add(name);
    for (const name of takes) taken.add(name);
  }
  const known = (names: Set<string>) =>
    scalar(
      context,
      "select count(*) from staged_names where name in (select value from json_each(?))",
      JSON.stringify([...names]),
    );
  return known(taken) === 0 && known(neededEarlier) === neededEarlier.size ? [...taken] : undefined;
}

const nameOf = (...parts: (string | number)[]) => JSON.stringify(parts);

/** One name for each key that `recordLoader` would be refused a second row under, and for each reference. */
function namesOf(record: BackupRecord): { takes: string[]; needs?: string[] } {
  switch (record.type) {
    case "source":
      return { takes: [nameOf("source", record.source)] };
    case "fact": {
      const byKey = record.replaced ? [] : [nameOf("fact", record.source, record.key)];
      return { takes: [nameOf("fact", record.id), ...byKey] };
    }
    case "version":
      return { takes: [nameOf("version", record.fact, record.generation)] };
    case "pin":
      return {
        takes: [nameOf("pin", record.fact, record.generation, record.narrowing, record.serial)],
      };
    case "revision":
      return {
        takes: [
          nameOf("revision", record.id),
          nameOf("revision", record.artifact, record.revision),
        ],
        needs: [
          ...record.facts.map(({ fact }) => nameOf("fact", fact)),
          ...record.parents.map(({ parent }) => nameOf("revision", parent)),
        ],
      };
    default:
      return { takes: [] };
  }
}
