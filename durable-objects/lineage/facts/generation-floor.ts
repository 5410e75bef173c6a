// A generation or a revision number is never given twice under one name, since a caller that holds
// it from before would be taken to mean the new thing. After a deletion, a restore or a rollback,
// new numbers start above a floor.

import { saver, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { generationFloors } from "../tables.ts";

/** Far more than one fact or artifact can be written in a millisecond. */
const NUMBERS_PER_MS = 1000;
const LEAST_LEAP = 2 ** 24;

const save = saver(generationFloors);

export function generationFloor(context: LineageContext): number {
  return scalar(context, "select generation_floor from remains") ?? 0;
}

function revisionFloor(context: LineageContext): number {
  return scalar(context, "select revision_floor from remains") ?? 0;
}

/** The generation that follows `last`, which is 0 for a new fact. */
export function nextGeneration(context: LineageContext, last: number): number {
  return Math.max(last, generationFloor(context)) + 1;
}

/** The revision number that follows `last`, which is 0 for a new artifact. */
export function nextRevision(context: LineageContext, last: number): number {
  return Math.max(last, revisionFloor(context)) + 1;
}

function saveFloors(context: LineageContext, generation: number, revision: number): void {
  save(context, { id: 1, generationFloor: generation, revisionFloor: revision });
}

export function raiseGenerationFloor(context: LineageContext, to: number): void {
  if (to > generationFloor(context)) saveFloors(context, to, revisionFloor(context));
}

/** Call before the lineage's own facts are removed, so that their generations are never used again. */
export function raiseFloorAboveFacts(context: LineageContext): void {
  const highest = scalar(context, "select max(generation) from facts where source = ''");
  raiseGenerationFloor(context, highest ?? 0);
}

/** For a store that does not know how far its generations went. */
export function leapGenerations(context: LineageContext): void {
  raiseFloorAboveFacts(context);
  raiseGenerationFloor(context, leapFrom(context, generationFloor(context)));
}

/** For a store that does not know how far its revision numbers went, and has no history to ask. */
export function leapRevisions(context: LineageContext): void {
  const latest = scalar(context, "select max(latest) from artifacts") ?? 0;
  const floor = leapFrom(context, Math.max(latest, revisionFloor(context)));
  saveFloors(context, generationFloor(context), floor);
}

/**
 * For a generation that is read back from history. One above the floor shows that a clock which was
 * behind made the last leap too short. Its successors may have been given out and lost with a store.
 */
export function leapPastGeneration(context: LineageContext, generation: number): void {
  if (generation > generationFloor(context))
    raiseGenerationFloor(context, leapFrom(context, generation));
}

/** The same for a revision number, in a store whose revision numbers have leapt. */
export function leapPastRevision(context: LineageContext, revision: number): void {
  const floor = revisionFloor(context);
  if (floor > 0 && revision > floor)
    saveFloors(context, generationFloor(context), leapFrom(context, revision));
}

/**
 * A number above all that any copy of this store can have given out, since none rises as fast as
 * the clock. If the clock is behind an earlier leap, a random distance keeps the copies apart.
 */
function leapFrom(context: LineageContext, highest: number): number {
  const byClock = context.now * NUMBERS_PER_MS;
  if (byClock > highest) return byClock;
  return highest + LEAST_LEAP + Number.parseInt(context.ports.randomHex(4), 16);
}
