import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, rmSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../io/errors.ts";

type Release = () => void;

/** What `flock -n` exits with, in silence, if another process has the lock. */
const FLOCK_TAKEN = 1;

/**
 * Two services on one folder would each allow the same lease. The system frees each of these locks
 * however this process ends, and none leaves a file in the folder.
 */
export async function lockDataFolder(data: string): Promise<Release> {
  const { dev, ino } = statSync(data, { bigint: true });
  const locks = [
    () => lockName(data),
    // A bind mount gives the folder another real path, and the same device and inode.
    () => lockName(`${dev}:${ino}`),
    () => lockAcrossContainers(data),
  ];
  const held: Release[] = [];
  const releaseAll = () => {
    for (const release of held.splice(0)) release();
  };
  for (const lock of locks) {
    const release = await lock();
    if (!release) {
      releaseAll();
      throw new UsageError(
        `Another stillholds serve is using ${data}. Stop it, or pass another --data.`,
      );
    }
    held.push(release);
  }
  return releaseAll;
}

/** Listens on a socket that is named after `what`. Undefined if another process does. */
async function lockName(what: string): Promise<Release | undefined> {
  const name = `stillholds-${createHash("sha256").update(what).digest("hex").slice(0, 24)}`;
  const kernelHeld = { linux: `\0${name}`, win32: `\\\\.\\pipe\\${name}` }[
    String(process.platform)
  ];
  const address = kernelHeld ?? join(tmpdir(), name);
  if (!kernelHeld && !(await answers(address))) rmSync(address, { force: true });
  const server = createServer((socket) => socket.destroy())
    .listen(address)
    .unref();
  return once(server, "listening").then(
    () => () => server.close(),
    () => undefined,
  );
}

async function answers(address: string): Promise<boolean> {
  const socket = connect(address);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/**
 * A socket is not seen from another container, and a file lock is. Node has no call for one, so the
 * `flock` command takes it on a descriptor that this process keeps open.
 */
function lockAcrossContainers(data: string): Release | undefined {
  if (process.platform !== "linux") return () => {};
  const folder = openSync(data, "r");
  const { status, stderr } = spawnSync("flock", ["-n", "3"], {
    stdio: ["ignore", "ignore", "pipe", folder],
  });
  // Without the command, or on a file system without locks, the sockets are all that there is.
  if (status !== FLOCK_TAKEN || stderr.length > 0) return () => closeSync(folder);
  closeSync(folder);
  return undefined;
}
