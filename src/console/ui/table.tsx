import type { ComponentChildren } from "preact";
import type { Listed } from "../load.ts";
import { Show } from "./states.tsx";

interface TableProps<Row> {
  label: string;
  keyOf(row: Row): string | number;
  columns: Record<string, (row: Row) => ComponentChildren>;
}

/** On a phone each row becomes a card, and `data-label` stands in for the heading. */
export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row> & { rows: Row[] }) {
  return (
    <div class="card table">
      <table aria-label={label}>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {Object.entries(columns).map(([heading, cell]) => {
                const content = cell(row);
                return (
                  <td key={heading} data-label={heading}>
                    {(content || content === 0) && <div>{content}</div>}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function List<Row>(
  props: TableProps<Row> & { listed: Listed<Row>; empty: ComponentChildren },
) {
  const { listed, empty, ...table } = props;
  return (
    <Show loaded={listed}>
      {({ items, more }) => (
        <>
          {items.length === 0 ? empty : <Table {...table} rows={items} />}
          {more && (
            <p class="more">
              {listed.showMore ? (
                <button type="button" onClick={listed.showMore}>
                  Show more
                </button>
              ) : (
                "The console shows no more than this. The command line and the API list the rest."
              )}
            </p>
          )}
        </>
      )}
    </Show>
  );
}
