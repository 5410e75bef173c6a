import { StillholdsError } from "#client/error.ts";
import type { CallOptions, Lineage, RevisionRef } from "#client/index.ts";
import { useList } from "../load.ts";
import { Badge } from "../ui/badge.tsx";
import { Show } from "../ui/states.tsx";
import { RevisionLink } from "../ui/text.tsx";

const MATCHES_SHOWN = 20;

/** `ID@REV` as a link prints it, or `ID @REV` as a box does. */
function revisionIn(text: string): RevisionRef | undefined {
  const [, id, revision] = /^(.+?) ?@([1-9]\d{0,14})$/s.exec(text) ?? [];
  return id ? { id, revision: Number(revision) } : undefined;
}

function read(lineage: Lineage, which: string | RevisionRef, options?: CallOptions) {
  return lineage.artifacts.get(which, options).catch((error) => {
    if (error instanceof StillholdsError && error.code === "artifact_not_found") return undefined;
    throw error;
  });
}

/** Each artifact with the text in its id. For `PART@REV`, that revision of each with the part. */
async function* matches(lineage: Lineage, text: string, options?: CallOptions) {
  const wanted = revisionIn(text);
  // An id that itself ends in `@REV` can match in both ways.
  const given = new Set<string>();
  if (wanted) {
    const { revision } = wanted;
    for await (const latest of lineage.artifacts.list({ search: wanted.id }, options)) {
      if (latest.revision === revision) {
        given.add(latest.id);
        yield latest;
      }
      if (latest.revision <= revision) continue;
      const earlier = await read(lineage, { id: latest.id, revision }, options);
      if (earlier) yield earlier;
    }
  }
  for await (const latest of lineage.artifacts.list({ search: text }, options))
    if (!given.has(latest.id)) yield latest;
}

/** The revision that a text names: exactly, or by having no other match. */
export async function namedBy(lineage: Lineage, text: string): Promise<RevisionRef | undefined> {
  const wanted = revisionIn(text);
  const exact = (wanted && (await read(lineage, wanted))) ?? (await read(lineage, text));
  if (exact) return exact;
  const found = matches(lineage, text);
  const first = await found.next();
  return first.done || !(await found.next()).done ? undefined : first.value;
}

export function Matches({ lineage, text }: { lineage: Lineage; text: string }) {
  const listed = useList([text], (options) => matches(lineage, text, options), {
    rows: MATCHES_SHOWN,
  });
  return (
    <section class="card matches" aria-live="polite">
      <Show loaded={listed}>
        {({ items, more }) => (
          <>
            {items.length === 0 && <p class="dim">No artifact matches.</p>}
            <ul class="rows" aria-label="Matches">
              {items.map(({ id, revision, status, retiredAt }) => (
                <li key={`${revision}/${id}`}>
                  <RevisionLink lineage={lineage.name} id={id} revision={revision} />{" "}
                  <Badge status={retiredAt ? "retired" : status} />
                </li>
              ))}
            </ul>
            {more && (
              <p class="dim small">More match than these {items.length}. Type more of the id.</p>
            )}
          </>
        )}
      </Show>
    </section>
  );
}
