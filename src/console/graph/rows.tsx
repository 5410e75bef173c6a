import type { ComponentChildren } from "preact";

const ROWS_SHOWN = 25;

interface RowsProps<Item> {
  title: string;
  items: Item[];
  ordered?: boolean;
  children(item: Item): ComponentChildren;
}

/** A titled list in the panel, cut to a length that can be read. An empty one is left out. */
export function Rows<Item>({ title, items, ordered = false, children }: RowsProps<Item>) {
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
      {items.length > ROWS_SHOWN && <p class="dim small">and {items.length - ROWS_SHOWN} more</p>}
    </section>
  );
}
