/** A memory, in the terms that all stores share. */
export interface Memory {
  id: string | undefined;
  /** Missing if the store was asked to leave it out. */
  text: string | undefined;
  /** Set if the store itself says that the memory has stopped being true. */
  ended?: string | undefined;
}

/** A store of memories. Stillholds only ever reads from it. */
export interface MemoryProvider<Item> {
  /** Keeps its ids apart from another store's: letters, digits and `-`. */
  name: string;
  read(item: Item): Memory;
  get(id: string): Promise<Item | undefined>;
  /** Every memory, a page at a time. */
  pages(): AsyncIterable<Item[]>;
}

export const PAGE_ITEMS = 100;
const MOST_PAGES = 10_000;

/** Follows a cursor to its end. A listing that does not advance throws, and is never taken for whole. */
export async function* paged<Item, Cursor>(
  load: (cursor: Cursor | undefined) => Promise<{ items: Item[]; next: Cursor | undefined }>,
): AsyncGenerator<Item[], void> {
  const seen = new Set<Cursor>();
  let cursor: Cursor | undefined;
  for (;;) {
    const { items, next } = await load(cursor);
    if (next !== undefined && (seen.has(next) || seen.size >= MOST_PAGES)) {
      throw new Error(`The memory store's listing had not ended after ${seen.size + 1} pages.`);
    }
    if (items.length > 0) yield items;
    if (next === undefined) return;
    seen.add(next);
    cursor = next;
  }
}
