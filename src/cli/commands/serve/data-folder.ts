import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../io/errors.ts";

export function openDataFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    // It will hold a key, and often lies inside a repository.
    if (readdirSync(path).length === 0) writeFileSync(join(path, ".gitignore"), "*\n");
    return realpathSync(path);
  } catch (error) {
    throw new UsageError(
      `Cannot use ${path} as the data folder: ${error instanceof Error ? error.message : error}`,
    );
  }
}

/** The key kept in the data folder, made on first use. */
export function storedAdminKey(data: string): { key: string; path: string } {
  const path = join(data, "admin-key");
  if (!existsSync(path))
    writeFileSync(path, `shk_admin_${randomBytes(24).toString("hex")}\n`, { mode: 0o600 });
  const key = readFileSync(path, "utf8").trim();
  if (/^[!-~]+$/.test(key)) return { key, path };
  throw new UsageError(
    `${path} must hold one key, saved as ASCII or UTF-8. Delete the file to have a new key made.`,
  );
}

/**
 * Two services on one folder would each allow the same lease. The lock is a socket, so the system
 * frees it however this process ends.
 *
 * @returns What releases it.
 */
export async function lockDataFolder(data: string): Promise<() => void> {
  const name = `stillholds-${createHash("sha256").update(data).digest("hex").slice(0, 24)}`;
  const kernelHeld = { linux: `\0${name}`, win32: `\\\\.\\pipe\\${name}` }[
    String(process.platform)
  ];
  const address = kernelHeld ?? join(tmpdir(), name);
  if (!kernelHeld && !(await answers(address))) rmSync(address, { force: true });
  const server = createServer((socket) => socket.destroy())
    .listen(address)
    .unref();
  await once(server, "listening").catch(() => {
    throw new UsageError(
      `Another stillholds serve is using ${data}. Stop it, or pass another --data.`,
    );
  });
  return () => server.close();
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
