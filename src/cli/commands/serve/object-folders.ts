import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { SET_ASIDE_ALARMS } from "#core/local.ts";
import type { Config } from "./config.ts";

export const ALARMS_CLASS = "Alarms";
/** Some hundreds of alarms: more than the objects that are in memory leave behind at a stop. */
const CROWDED_BYTES = 64 * 1024;

/** Where workerd keeps the objects of a class, one file each. */
export function folderOf(config: Config, data: string, className: string): string {
  return join(data, "do", `${config.name}-${className}`);
}

/**
 * workerd starts every overdue alarm at once. Objects hand their later alarms to the `Alarms` object,
 * which paces them, but a folder from version 0.1 has them all in workerd's own list. So that list is
 * set aside. Each object also stores its own alarm, and is asked for it in the background.
 */
export function prepareObjectFolders(config: Config, data: string): void {
  const isPaced = existsSync(folderOf(config, data, ALARMS_CLASS));
  for (const { class_name } of config.durable_objects.bindings) {
    const folder = folderOf(config, data, class_name);
    mkdirSync(folder, { recursive: true });
    const list = join(folder, "metadata.sqlite");
    const size = statSync(list, { throwIfNoEntry: false })?.size;
    if (size !== undefined && (!isPaced || size > CROWDED_BYTES))
      renameSync(list, join(folder, SET_ASIDE_ALARMS));
    if (existsSync(list)) continue;
    for (const suffix of ["-wal", "-shm"]) rmSync(list + suffix, { force: true });
  }
}
