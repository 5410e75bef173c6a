import type { Lineage, RevisionRef } from "#client/index.ts";
import { to } from "../address.ts";
import { actionOf, usePlan } from "../lineage/redo.tsx";
import { Show } from "../ui/states.tsx";
import { RevisionLink } from "../ui/text.tsx";
import { ROWS_SHOWN, Rows } from "./rows.tsx";

/** The part of the service's reconciliation plan that concerns one revision. */
export function Steps({ lineage, around }: { lineage: Lineage; around: RevisionRef }) {
  const { id, revision } = around;
  const plan = usePlan(lineage, { around: id, revision, limit: ROWS_SHOWN });
  return (
    <Show loaded={plan}>
      {({ items, reusable, next }) => (
        <>
          <Rows title="Redo, in this order" items={items} ordered>
            {(step) => (
              <>
                <RevisionLink lineage={lineage.name} {...step.artifact} />{" "}
                <span class="tag">{actionOf(step)}</span>
              </>
            )}
          </Rows>
          {items.length === 0 && <p class="dim">Nothing has to be redone because of it.</p>}
          {next !== null && (
            <a href={to.lineage(lineage.name, "redo", { artifact: id, revision })}>
              See the steps that follow these {items.length}
            </a>
          )}
          <Rows title="Keep" items={reusable}>
            {(ref) => <RevisionLink lineage={lineage.name} {...ref} />}
          </Rows>
        </>
      )}
    </Show>
  );
}
