import { lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { ifPresent } from "../disk.ts";
import { ClaimError, errnoOf } from "../errors.ts";
import { LOCK_FILE } from "./paths.ts";

const POLL_MS = 15;

function tryLock(path: string): boolean {
  try {
    writeFileSync(path, `${process.pid} ${hostname()}`, { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return !process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === "ESRCH";
  }
}

function isAbandoned(path: string): boolean | undefined {
  return ifPresent(() => {
    const stats = lstatSync(path);
    if (!stats.isFile() || Date.now() - stats.mtimeMs > CLAIM_LIMITS.lockAgeMs) return true;
    const holder = readFileSync(path, "utf8");
    const [pid, host] = holder.split(" ");
    // A holder that ended normally removed its lock first, and another may be there by now.
    return host === hostname() && hasEnded(Number(pid)) && readFileSync(path, "utf8") === holder;
  });
}

/** Two waiters must not both remove the lock, or the second would remove the first one's. */
function clearAbandoned(path: string): void {
  const guard = `${path}.tmp`;
  if (!tryLock(guard)) {
    if (isAbandoned(guard)) rmSync(guard, { force: true });
    return;
  }
  if (isAbandoned(path)) rmSync(path, { force: true });
  rmSync(guard, { force: true });
}

/** Runs a short, synchronous read-and-write while no other process writes to the store. */
export async function withLock<T>(root: string, work: () => T): Promise<T> {
  const path = join(root, LOCK_FILE);
  const deadline = Date.now() + CLAIM_LIMITS.lockWaitMs;
  while (!tryLock(path)) {
    if (isAbandoned(path)) clearAbandoned(path);
    if (Date.now() > deadline) {
      throw new ClaimError("store_busy", `Another process holds ${LOCK_FILE}. Try again.`);
    }
    await sleep(POLL_MS);
  }
  try {
    return work();
  } finally {
    rmSync(path, { force: true });
  }
}
