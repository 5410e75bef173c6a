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
