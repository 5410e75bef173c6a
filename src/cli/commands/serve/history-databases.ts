import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InvalidArgumentError } from "commander";
import { SERVICE_LIMITS } from "#core/limits.ts";
import { UsageError } from "../../io/errors.ts";
import type { Config } from "./config.ts";

const MOST = SERVICE_LIMITS.historyDatabases;

const isCount = (text: string) => /^[1-9]\d*$/.test(text) && Number(text) <= MOST;

/** It lies beside the databases, so that they are copied and removed together. */
const notePath = (data: string) => join(data, "d1", "history-databases");

export function parseDatabaseCount(text: string): number {
  if (isCount(text)) return Number(text);
  throw new InvalidArgumentError(`Write a whole number from 1 to ${MOST}.`);
}

/** How many databases the folder has been served with. */
export function notedDatabases(data: string): number {
  const path = notePath(data);
  const text = existsSync(path) ? readFileSync(path, "utf8").trim() : "1";
  if (isCount(text)) return Number(text);
  throw new UsageError(
    `${path} must hold the number of the folder's databases, in ASCII or UTF-8. ` +
      "Delete the file, and pass that number once as --history-databases.",
  );
}

export function noteDatabases(data: string, count: number): void {
  writeFileSync(`${notePath(data)}.new`, `${count}\n`, { flush: true });
  renameSync(`${notePath(data)}.new`, notePath(data));
}

/** Binds as many databases as were asked for, or as the folder has. It never binds fewer than it has. */
export function withHistoryDatabases(config: Config, data: string, asked?: number): Config {
  const noted = notedDatabases(data);
  if (asked !== undefined && asked < noted) {
    throw new UsageError(
      `${data} keeps history in ${noted} databases, and history cannot move out of one. ` +
        `Leave --history-databases out, or pass ${noted} or more.`,
    );
  }
  const [first] = config.d1_databases;
  const further = Array.from({ length: (asked ?? noted) - 1 }, (_, index) => ({
    ...first,
    binding: `${first.binding}_${index + 2}`,
    database_name: `${first.database_name}-history-${index + 2}`,
  }));
  return { ...config, d1_databases: [first, ...further] };
}
