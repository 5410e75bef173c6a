import { LIMITS } from "./limits.ts";

/** Loads one row more than a page holds, to learn whether another page follows. */
export function page<Row, Position>(
  limit: number | undefined,
  load: (rows: number) => Row[],
  positionOf: (row: Row) => Position,
): { rows: Row[]; next: Position | null } {
  const size = limit ?? LIMITS.defaultPageItems;
  return cutPage(load(size + 1), size, positionOf);
}

/** Keeps the first `size` rows, and names where the rest start. */
export function cutPage<Row, Position>(
  loaded: Row[],
  size: number,
  positionOf: (row: Row) => Position,
): { rows: Row[]; next: Position | null } {
  const rows = loaded.slice(0, size);
  const last = rows.at(-1);
  return { rows, next: loaded.length > size && last !== undefined ? positionOf(last) : null };
}

/** The first rows whose sizes add up to `most` or less. The first row is kept whatever its size. */
export function fitPage<Row>(rows: Row[], most: number, sizeOf: (row: Row) => number): Row[] {
  let total = 0;
  return rows.filter((row, index) => {
    total += sizeOf(row);
    return index === 0 || total <= most;
  });
}
