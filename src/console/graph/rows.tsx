import type { ComponentChildren } from "preact";

export const ROWS_SHOWN = 25;

interface RowsProps<Item> {
  title: string;
  items: Item[];
  /** How many there are, if `items` is only their start. */
  total?: number | undefined;
  ordered?: boolean;
  children(item: Item): ComponentChildren;
}

/** A titled list in the panel, cut to a length that can be read. An empty one is left out. */
export function Rows<Item>(props: RowsProps<Item>) {
  const { title, items, total = items.length, ordered = false, children } = props;
  const more = total - Math.min(items.length, ROWS_SHOWN);
  if (items.length === 0) return null;
  const Tag = ordered ? "ol" : "ul";
  return (
    <section>
      <h3>{title}</h3>
      <Tag class="rows" aria-label={title}>
        {items.slice(0, ROWS_SHOWN).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </Tag>
      {more > 0 && <p class="dim small">and {more.toLocaleString("en")} more</p>}
    </section>
  );
}
