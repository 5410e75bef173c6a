import type { Reconciliation } from "#client/index.ts";
import { useLoad } from "../load.ts";
import { Changed } from "../ui/change.tsx";
import { Empty, Show } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { RevisionLink } from "../ui/text.tsx";
import type { TabProps } from "./tab.ts";

const STEPS_SHOWN = 200;

export function RedoTab({ lineage }: TabProps) {
  // One page, where the SDK's method would join them all.
  const plan = useLoad([], (options) =>
    lineage.transport.get<Reconciliation>(
      `${lineage.base}/reconciliation`,
      { limit: STEPS_SHOWN },
      options,
    ),
  );
  return (
    <Show loaded={plan}>
      {({ items, reusable, next }) =>
        items.length === 0 ? (
          <Empty title="Nothing to redo">No artifact's latest revision is marked stale.</Empty>
        ) : (
          <>
            <h2>Redo, in this order</h2>
            <Table
              label="To redo"
              rows={items.map((item, index) => ({ ...item, step: index + 1 }))}
              keyOf={({ artifact }) => artifact.id}
              columns={{
                Step: ({ step }) => step,
                Artifact: ({ artifact }) => <RevisionLink lineage={lineage.name} {...artifact} />,
                Action: ({ action, canCarryForward }) => (
                  <span class="tag">{canCarryForward ? "carry forward" : action}</span>
                ),
                Because: ({ cause }) => <Changed change={cause} />,
              }}
            />
            {next !== null && <p class="more">More steps follow these {items.length}.</p>}
            {reusable.length > 0 && (
              <>
                <h2>Keep</h2>
                <ul class="card chips" aria-label="To keep">
                  {reusable.slice(0, STEPS_SHOWN).map((ref) => (
                    <li key={`${ref.revision}/${ref.id}`}>
                      <RevisionLink lineage={lineage.name} {...ref} />
                    </li>
                  ))}
                  {reusable.length > STEPS_SHOWN && (
                    <li>and {reusable.length - STEPS_SHOWN} more</li>
                  )}
                </ul>
              </>
            )}
          </>
        )
      }
    </Show>
  );
}
