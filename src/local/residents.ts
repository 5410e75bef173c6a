// Here one process holds every object, and its SQLite has 512 MB for all of them. workerd drops an
// object only after ten idle seconds, so this file keeps count, and has the idlest leave sooner.
// The Worker and all objects share one isolate, and so these variables. They wait for each other
// by polling, since a request that waits on another's promise is taken to have hung.

import { waitUntil } from "cloudflare:workers";
import { LOCAL_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { numberSetting } from "#platform/env.ts";
import { logError } from "#platform/log.ts";
import { housed, type LocalEnv, type Place } from "./env.ts";
import { hasFile, removeFile, storeOf } from "./files.ts";

const POLL_MS = 5;
/** After this, workerd is about to drop an idle object by itself. */
const DROPPED_MS = 9500;
/** An object whose caller was dropped never hears that the call has ended. No call takes this long. */
const ABANDONED_MS = 10 * 60_000;
/** Until it has shipped its history, an object would refuse to leave. */
const SETTLING_MS = 1000;
const CLOSING_POLLS = 20;

interface Resident extends Place {
  /** Calls and alarms that are under way. */
  uses: number;
  usedAt: number;
  /** While it is being sent away, calls wait. */
  isLeaving: boolean;
  /** It is not known to have stored anything. */
  mayBeBlank: boolean;
}

/** The objects that are in memory, the least recently used first. */
const residents = new Map<string, Resident>();

const roomFor = (env: LocalEnv) =>
  Math.max(1, numberSetting(env, "STILLHOLDS_LOADED_OBJECTS", LOCAL_LIMITS.loaded));

export const isResident = ({ id }: Place): boolean => residents.has(id);

export interface Visit {
  /** Whether to wait while memory is full. An object must not: those in memory may be waiting for it. */
  waits: boolean;
  mayBeBlank: boolean;
}

/** Runs `work`, which calls an object, once there is room for that object. */
export function visit<T>(
  env: LocalEnv,
  place: Place,
  how: Visit,
  work: () => Promise<T>,
): Promise<T> {
  const done = admitted(env, place, how, work);
  // If the client hangs up, the count must still be put right.
  waitUntil(done.catch(() => {}));
  return done;
}

async function admitted<T>(env: LocalEnv, place: Place, how: Visit, work: () => Promise<T>) {
  const giveUpAt = Date.now() + LOCAL_LIMITS.roomWithinMs;
  const mustWait = () =>
    residents.get(place.id)?.isLeaving ??
    (how.waits && residents.size >= roomFor(env) * LOCAL_LIMITS.crowding);
  if (!isResident(place)) await makeRoom(env);
  while (mustWait()) {
    if (Date.now() > giveUpAt)
      throw new Refusal(
        "unavailable",
        "Too many lineages and sources are busy at once. Nothing was stored. Try again.",
      );
    await scheduler.wait(isResident(place) ? POLL_MS : 10 * POLL_MS);
    await makeRoom(env);
  }
  const resident = enter(place, how.mayBeBlank);
  try {
    return await work();
  } finally {
    if (resident.mayBeBlank && resident.uses === 1)
      await removeIfBlank(env, resident).catch((error) => logError("blank_object_kept", error));
    exit(resident);
  }
}

/** Counts an object as busy during an alarm, which workerd starts without asking. */
export async function whileBusy(place: Place, work: () => Promise<void>): Promise<void> {
  const resident = enter(place, false);
  try {
    await work();
  } finally {
    exit(resident);
  }
}

function enter(place: Place, mayBeBlank: boolean): Resident {
  const resident = residents.get(place.id) ?? {
    ...place,
    uses: 0,
    usedAt: 0,
    isLeaving: false,
    mayBeBlank,
  };
  resident.uses++;
  touch(resident);
  return resident;
}

function exit(resident: Resident): void {
  resident.uses--;
  if (residents.get(resident.id) === resident) touch(resident);
}

function touch(resident: Resident): void {
  resident.usedAt = Date.now();
  residents.delete(resident.id);
  residents.set(resident.id, resident);
}

/** Sends away two objects for each that comes, so that a crowd shrinks. */
async function makeRoom(env: LocalEnv): Promise<void> {
  const now = Date.now();
  const idlest: Resident[] = [];
  for (const resident of residents.values()) {
    // The clock may have gone back.
    const idleMs = Math.abs(now - resident.usedAt);
    const isIdle = resident.uses === 0 && !resident.isLeaving;
    if (idleMs > (isIdle ? DROPPED_MS : ABANDONED_MS)) residents.delete(resident.id);
    else if (residents.size - idlest.length < roomFor(env)) break;
    else if (idleMs < SETTLING_MS || idlest.length === 2) break;
    else if (isIdle) idlest.push(resident);
  }
  await Promise.all(idlest.map((resident) => sendAway(env, resident)));
}

/** To an object, this is like the restart that it must always be ready for. */
async function sendAway(env: LocalEnv, resident: Resident, after?: () => Promise<void>) {
  resident.isLeaving = true;
  const stays = await housed(env, resident)
    .leave()
    .then(
      () => true,
      () => false,
    );
  if (stays) {
    resident.isLeaving = false;
    touch(resident);
    return;
  }
  try {
    await after?.();
  } finally {
    residents.delete(resident.id);
  }
}

/** A write that was refused has made a file that holds nothing. */
async function removeIfBlank(env: LocalEnv, resident: Resident): Promise<void> {
  // No call can come between the answer and the removal.
  resident.isLeaving = true;
  try {
    resident.mayBeBlank = await housed(env, resident).isBlank();
  } finally {
    resident.isLeaving = false;
  }
  if (!resident.mayBeBlank) return;
  await sendAway(env, resident, async () => {
    for (let poll = 0; poll < CLOSING_POLLS; poll++) {
      // SQLite removes its log when it has closed the file.
      if (!(await hasFile(env, resident.kind, `${storeOf(resident)}-wal`)))
        return removeFile(env, resident.kind, storeOf(resident));
      await scheduler.wait(POLL_MS);
    }
  });
}
