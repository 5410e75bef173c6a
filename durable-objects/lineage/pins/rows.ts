import { isOutdated } from "#core/fact.ts";
import { factId } from "#core/revision.ts";
import type { Narrowing } from "#core/schemas/narrowing.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import { remembered } from "#platform/object/remembered.ts";
import { inserter, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type FactRow, narrowPins, type PinKey, type PinRow } from "../tables.ts";

/** One pin of a revision on a fact. */
export interface FactInput {
  fact: FactRow;
  generation: number;
  required: boolean;
  /** Undefined for a whole pin. */
  narrowing?: Narrowing | undefined;
  /** The first generation that it is judged on, if carrying forward made that later than its own. */
  since?: number | undefined;
  /** Its row, once it is stored. A whole pin that is alone on its edge has none. */
  row?: PinRow | undefined;
}

/** Joins to an edge `e` the pins `p` that it lists. An edge that is one whole pin lists none. */
export const LISTED_PINS = "left join json_each(e.pins) p";
/** The generation and the narrowing of a pin, whether it is listed or is the edge itself. */
export const PIN_GENERATION = "coalesce(p.value ->> 'generation', e.generation)";
export const PIN_NARROWING = "nullif(p.value ->> 'narrowing', '')";
export const PIN_REQUIRED = "coalesce(p.value ->> 'required', e.required)";

const ROW_OF_PIN = `select 1 from narrow_pins n where n.fact = e.fact
  and n.generation = p.value ->> 'generation' and n.narrowing = p.value ->> 'narrowing'
  and n.serial = p.value ->> 'serial'`;
const MOVED = "(f.generation != e.generation or f.state in ('disputed', 'revoked'))";
// A pin whose row is missing counts as broken.
const BROKEN = `(p.value ->> 'required' and not exists (${ROW_OF_PIN} and n.failure is null))`;

/** {@link isBroken} in SQL, for a required pin `p` of an edge `e` and its fact `f`. */
export const PIN_OUTDATED = `iif(e.pins is null, ${MOVED}, ${BROKEN})`;
/** Whether any required pin of an edge `e` to a fact `f` is broken. */
export const OUTDATED = `iif(e.pins is null, ${MOVED},
  exists (select 1 from json_each(e.pins) p where ${BROKEN}))`;
/** Whether any required pin of an edge `e` waits for a value. */
export const WAITING = `(e.pins is not null and exists (select 1 from json_each(e.pins) p
  where p.value ->> 'required' and exists (${ROW_OF_PIN} and n.judged_to is not null)))`;

/** Whether nothing that requires this pin can ever be fresh. */
export function isBroken({ fact, generation, row }: FactInput): boolean {
  return row ? row.failure !== null : isOutdated(fact, generation);
}

const OF_NARROWING = "where fact = ? and generation = ? and narrowing = ?";
const selectPin = selecter(narrowPins, `${OF_NARROWING} and serial = ?`);
/** The rows of equal pins, the latest first. */
export const equalPins = selecter(narrowPins, `${OF_NARROWING} order by serial desc`);
/** The newest come first, so that it is old pins that a spent budget fails. */
export const unbrokenPins = selecter(
  narrowPins,
  "where fact = ? and failure is null order by generation desc",
);
const selectWaiting = selecter(
  narrowPins,
  `where fact = (select id from facts where source = ? and key = ? and replaced = 0)
   and judged_to is not null`,
);
const insert = inserter(narrowPins);

export function pinRow(context: LineageContext, fact: number, key: PinKey): PinRow {
  const [row] = selectPin(context, fact, key.generation, key.narrowing, key.serial);
  if (!row) throw new Error(`The store has lost a narrow pin of fact row ${fact}.`);
  return row;
}

const REMEMBERED_FACTS = 10_000;

const memory = remembered((_: LineageContext) => ({
  waiting: new Map<string, PinRow[]>(),
  judgements: 0,
}));

/** The pins of a source's fact that cannot be judged until a value arrives. */
export function waitingPins(context: LineageContext, fact: FactRef): PinRow[] {
  const { waiting } = memory(context);
  const pins = waiting.get(factId(fact)) ?? selectWaiting(context, fact.source ?? "", fact.key);
  if (waiting.size >= REMEMBERED_FACTS) waiting.clear();
  waiting.set(factId(fact), pins);
  return pins;
}

/** Rises whenever a pin is judged on another version, so that what was worked out before is dropped. */
export function judgementCount(context: LineageContext): number {
  return memory(context).judgements;
}

export function noteJudgement(context: LineageContext): void {
  memory(context).judgements++;
}

export function insertPin(context: LineageContext, row: PinRow): void {
  insert(context, row);
  if (row.judgedTo !== null) memory(context).waiting.clear();
}

export function updatePin(context: LineageContext, row: PinRow): void {
  context.sql.exec(
    `update narrow_pins set judged_to = ?, failure = ?, failed_at = ? ${OF_NARROWING} and serial = ?`,
    ...[row.judgedTo, row.failure, row.failedAt],
    ...[row.fact, row.generation, row.narrowing, row.serial],
  );
  memory(context).waiting.clear();
  noteJudgement(context);
}

/**
 * Drops the pins that no edge lists, among the facts with an id above `after` and up to `last`.
 *
 * @returns False if it stopped at `limit`, and must be called again.
 */
export function dropUnlistedPins(
  context: LineageContext,
  after: number,
  last: number,
  limit: number,
): boolean {
  context.sql.exec(
    `delete from narrow_pins where (fact, generation, narrowing, serial) in (
       select fact, generation, narrowing, serial from narrow_pins where fact > ?1 and fact <= ?2
       and json_array(fact, generation, narrowing, serial) not in (
         select json_array(e.fact, p.value ->> 'generation', p.value ->> 'narrowing', p.value ->> 'serial')
         from fact_edges e cross join json_each(e.pins) p
         where e.fact in (select fact from narrow_pins where fact > ?1 and fact <= ?2)
       ) limit ?3)`,
    after,
    last,
    limit,
  );
  const dropped = scalar(context, "select changes()") ?? 0;
  if (dropped > 0) memory(context).waiting.clear();
  return dropped < limit;
}
