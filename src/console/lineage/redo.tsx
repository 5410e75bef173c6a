import type { Lineage, Reconciliation } from "#client/index.ts";
import type { ReconciliationQuery } from "#core/schemas/artifact.ts";
import { to } from "../address.ts";
import { useLoad } from "../load.ts";
import { Changed } from "../ui/change.tsx";
import { Empty, Show } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { RevisionLink } from "../ui/text.tsx";
import type { TabProps } from "./tab.ts";

const STEPS_SHOWN = 200;

/** One page of the reconciliation plan, where the SDK's method would join them all. */
export const usePlan = (lineage: Lineage, query: ReconciliationQuery) =>
  useLoad([query], (options) =>
    lineage.transport.get<Reconciliation>(`${lineage.base}/reconciliation`, query, options),
  );

export const actionOf = ({ action, canCarryForward }: Reconciliation["items"][number]) =>
  canCarryForward ? "carry forward" : action;

export function RedoTab({ lineage, query }: TabProps) {
  const around = query.get("artifact") || undefined;
  const revision = (around && Number(query.get("revision"))) || undefined;
  const plan = usePlan(lineage, { around, revision, limit: STEPS_SHOWN });
  return (
    <>
      {around && (
        <p class="dim">
          Only what concerns{" "}
          {revision ? (
            <RevisionLink lineage={lineage.name} id={around} revision={revision} />
          ) : (
            <bdi>{around}</bdi>
          )}
          . <a href={to.lineage(lineage.name, "redo")}>See the plan for the whole lineage</a>
        </p>
      )}
      <Show loaded={plan}>
        {({ items, reusable, next }) =>
          items.length === 0 ? (
            <Empty title="Nothing to redo">
              {around
                ? "Neither its latest revision nor any that rests on it is marked stale."
                : "No artifact's latest revision is marked stale."}
            </Empty>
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
                  Action: (step) => <span class="tag">{actionOf(step)}</span>,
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
    </>
  );
}
