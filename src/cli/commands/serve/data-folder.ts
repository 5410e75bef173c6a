import { randomBytes } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../io/errors.ts";

export function hasBeenServed(data: string): boolean {
  return existsSync(join(data, "d1"));
}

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
