import { withClaimTexts } from "#client/claim-texts.ts";
import { type Lineage, Stillholds } from "#client/index.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { UsageError } from "./errors.ts";
import type { SharedOptions } from "./options.ts";
import { type Line, show } from "./output.ts";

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

/** As `show`, for lines that may name a lineage's claims. */
export async function showWorded(
  lineage: Lineage,
  options: SharedOptions,
  answer: object,
  lines: (textOf: TextOf) => Line[],
): Promise<void> {
  const worded = options.json ? [] : await withClaimTexts(lineage, lines);
  show(options, answer, () => worded);
}
