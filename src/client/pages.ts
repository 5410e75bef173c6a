/** Goes through every page of a list, asking for each only when it is reached. */
export async function* everyItem<Page extends { next: Position | null }, Item, Position>(
  load: (after: Position | undefined) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
  after?: Position,
): AsyncGenerator<Item, void> {
  let page = await load(after);
  yield* itemsOf(page);
  while (page.next !== null) {
    page = await load(page.next);
    yield* itemsOf(page);
  }
}
