import { CommanderError } from "commander";
import { errnoOf, printable } from "#claims/errors.ts";
import { type Lineage, Stillholds } from "#client/index.ts";
import { UsageError } from "./errors.ts";
import { print, printJson } from "./terminal.ts";

export interface Shared {
  json?: boolean;
  lineage?: string;
}

export function connect(): Stillholds {
  if (process.env.STILLHOLDS_KEY?.trim()) return new Stillholds();
  throw new UsageError("Set STILLHOLDS_KEY to a key, and STILLHOLDS_URL to the service's address.");
}

export function lineageOf({ lineage }: Shared): Lineage {
  if (lineage) return connect().lineage(lineage);
  throw new UsageError("Name a lineage with --lineage or STILLHOLDS_LINEAGE.");
}

/** Prints the value under `--json`, and otherwise the lines, with users' text made safe for a terminal. */
export function show({ json }: Shared, value: unknown, lines: () => string[]): void {
  if (json) printJson(value);
  else print(lines().map(printable));
}

/** Labelled lines, leaving out those with nothing to say. */
export function labelled(rows: [label: string, text: string | false | undefined][]): string[] {
  return rows.flatMap(([label, text]) => (text ? `  ${label.padEnd(10)} ${text}` : []));
}

/** Writes to standard output no faster than it is read, and ends the command quietly if the reader leaves. */
export async function emit(text: string | Uint8Array): Promise<void> {
  const error = await new Promise((resolve) => process.stdout.write(text, resolve));
  if (errnoOf(error) === "EPIPE") throw new CommanderError(0, "EPIPE", "The reader has left.");
  if (error) throw error;
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}
