import { Refusal } from "#core/problem.ts";
import { DEFAULT_SETTINGS, type Fault, type Settings } from "#core/schemas/lineage.ts";
import { timestamp } from "#core/time.ts";
import { remembered } from "#platform/object/remembered.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import { missedEventsOf } from "./backup/missed-events.ts";
import type { LineageContext } from "./context.ts";
import { lineage, type Restoring } from "./tables.ts";

type LineageRow = typeof lineage.$inferSelect;

const select = selecter(lineage, "");
const save = saver(lineage);
const slot = remembered((context: LineageContext): { row: LineageRow | undefined } => ({
  row: context.stored ? select(context)[0] : undefined,
}));

export function exists(context: LineageContext): boolean {
  return slot(context).row !== undefined;
}

export function stateOf(context: LineageContext): LineageRow {
  const { row } = slot(context);
  if (row) return row;
  throw new Refusal(
    "lineage_not_found",
    `There is no lineage ${context.name}. One comes into being with its first observation or artifact.`,
  );
}

export function updateState(context: LineageContext, changes: Partial<LineageRow>): void {
  write(context, { ...stateOf(context), ...changes });
}

function write(context: LineageContext, row: LineageRow): void {
  save(context, row);
  slot(context).row = row;
}

export function newEpoch(context: LineageContext): string {
  return context.ports.randomHex(12);
}

/** Call inside a transaction that goes on to write something. */
export function ensureLineage(context: LineageContext, settings: Partial<Settings> = {}): void {
  if (exists(context)) return;
  context.createStore();
  write(context, {
    id: 1,
    createdAt: context.now,
    epoch: newEpoch(context),
    settings,
    faultCause: null,
    faultDetail: null,
    faultedAt: null,
    recoveredUpTo: null,
    // The first revision would raise it to this, at the cost of a row.
    height: 1,
    touches: 0,
    sweptRevision: null,
    restoring: null,
  });
  // While it was deleted there was nothing to fault, but used onceKeys are missing all the same.
  if (missedEventsOf(context)) {
    const cause = "history_diverged";
    const detail = "D1 holds events that this store did not write.";
    updateState(context, { faultCause: cause, faultDetail: detail, faultedAt: context.now });
    context.record("lineage.faulted", { cause, detail });
  }
}

export function settingsOf(context: LineageContext): Settings {
  return { ...DEFAULT_SETTINGS, ...stateOf(context).settings };
}

export function faultOf(context: LineageContext): Fault | undefined {
  const { faultCause, faultDetail, faultedAt } = stateOf(context);
  if (faultCause === null) return undefined;
  return { cause: faultCause, detail: faultDetail ?? "", since: timestamp(faultedAt ?? 0) };
}

export function isFaulted(context: LineageContext): boolean {
  return stateOf(context).faultCause !== null;
}

export function restoringOf(context: LineageContext): Restoring | undefined {
  return slot(context).row?.restoring ?? undefined;
}

/** Between the steps of a restore the store holds part of a graph, which nothing may read or change. */
export function requireOpen(context: LineageContext): void {
  if (!restoringOf(context)) return;
  throw new Refusal(
    "unavailable",
    `${context.name} is faulted while a restore replaces it, and takes no calls until that ends. Try again shortly.`,
  );
}
