import { type Lineage, Stillholds } from "#client/index.ts";
import { UsageError } from "./errors.ts";
import type { SharedOptions } from "./options.ts";

export function connect(): Stillholds {
  if (process.env.STILLHOLDS_KEY?.trim()) return new Stillholds();
  throw new UsageError("Set STILLHOLDS_KEY to a key, and STILLHOLDS_URL to the service's address.");
}

export function lineageOf({ lineage }: SharedOptions): Lineage {
  if (lineage) return connect().lineage(lineage);
  throw new UsageError("Name a lineage with --lineage or STILLHOLDS_LINEAGE.");
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}
