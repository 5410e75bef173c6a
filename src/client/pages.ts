import { StillholdsError } from "./error.ts";
import type { CallOptions, Transport } from "./transport.ts";

type Position = string | number;
type Paged = { next: Position | null };

/** Goes through the pages of a list, from `query.after`, asking for each only when it is reached. */
export async function* everyPage<Page extends Paged>(
  transport: Transport,
  path: string,
  query: object,
  options: CallOptions | undefined,
): AsyncGenerator<Page, void> {
  let page = await transport.get<Page>(path, query, options);
  yield page;
  while (page.next !== null) {
    page = await transport.get<Page>(path, { ...query, after: page.next }, options);
    yield page;
  }
}

/** Goes through the items that `itemsOf` takes from each page of a list. */
export async function* everyItem<Page extends Paged, Item>(
  transport: Transport,
  path: string,
  query: object,
  options: CallOptions | undefined,
  itemsOf: (page: Page) => Item[],
): AsyncGenerator<Item, void> {
  for await (const page of everyPage<Page>(transport, path, query, options)) yield* itemsOf(page);
}

/** For a list that spans all of history's databases. */
export interface SpanningOptions extends CallOptions {
  /** Called if a page lacks what some databases hold. Without it, such a page throws `unavailable`. */
  onUnaskedDatabases?: ((numbers: number[]) => void) | undefined;
}

export function describeUnasked(numbers: number[]): string {
  const which = `${numbers.length === 1 ? "database" : "databases"} ${numbers.join(", ")}`;
  return `History's ${which} could not be asked, so some may be missing. Run \`stillholds doctor\` to learn why.`;
}

/** Sees to it that a page which lacks a database is never taken for a whole one. */
export function noteUnasked(
  { unaskedDatabases }: { unaskedDatabases?: number[] | undefined },
  handler: SpanningOptions["onUnaskedDatabases"],
): void {
  if (!unaskedDatabases) return;
  if (!handler) throw new StillholdsError("unavailable", describeUnasked(unaskedDatabases));
  handler(unaskedDatabases);
}
