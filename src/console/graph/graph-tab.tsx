import { useEffect, useRef } from "preact/hooks";
import type { CallOptions, FactRef, GraphPage, Lineage } from "#client/index.ts";
import { LIMITS } from "#core/limits.ts";
import { to } from "../address.ts";
import type { TabProps } from "../lineage/tab.ts";
import { useLoad } from "../load.ts";
import { Icon } from "../ui/icon.tsx";
import { Search } from "../ui/search.tsx";
import { Empty, Show } from "../ui/states.tsx";
import { count } from "../ui/text.tsx";
import { Canvas } from "./canvas.tsx";
import { drawingOf, idOf, narrowed } from "./drawing.ts";
import { FactPanel } from "./fact-panel.tsx";
import { Overview } from "./overview.tsx";
import { RevisionPanel } from "./revision-panel.tsx";

const REVISIONS_DRAWN = 60;

/** The whole lineage if it is small. Otherwise its newest revisions, or the neighbourhood of one. */
async function loadGraph(
  lineage: Lineage,
  around: string | undefined,
  revision: number | undefined,
  options: CallOptions,
) {
  const newest = await lineage.graph({ order: "newest", limit: REVISIONS_DRAWN }, options);
  if (around === undefined) return { page: newest, newest: true };
  const artifact = await lineage.artifacts.get(
    revision ? { id: around, revision } : around,
    options,
  );
  if (!newest.truncated) return { page: newest, newest: true, artifact };
  const query = { around, revision: artifact.revision, limit: REVISIONS_DRAWN };
  return { page: narrowed(await lineage.graph(query, options), artifact), newest: false, artifact };
}

export function GraphTab({ lineage, query }: TabProps) {
  const key = query.get("fact");
  const fact: FactRef | undefined = key
    ? { key, source: query.get("source") ?? undefined }
    : undefined;
  // Opening a fact keeps the neighbourhood in which it was picked.
  const centre = useRef<[string | undefined, number | undefined]>([undefined, undefined]);
  if (!fact)
    centre.current = [
      query.get("artifact") ?? undefined,
      Number(query.get("revision")) || undefined,
    ];
  const [around, revision] = centre.current;
  const loaded = useLoad(
    [around, revision],
    (options) => loadGraph(lineage, around, revision, options),
    { keep: true },
  );
  const open = (id: string) => {
    location.hash = id ? to.artifact(lineage.name, { id }) : to.lineage(lineage.name);
  };

  const picked = fact ?? loaded.data?.artifact;
  const selected = picked && idOf(picked);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    panel.current?.scrollTo(0, 0);
    // On a phone the panel lies under the graph, where a tap would seem to do nothing.
    if (selected) panel.current?.querySelector("h2")?.scrollIntoView({ block: "nearest" });
    const close = (event: KeyboardEvent) => {
      if (selected && event.key === "Escape" && !(event.target instanceof HTMLInputElement))
        open("");
    };
    addEventListener("keydown", close);
    return () => removeEventListener("keydown", close);
  }, [selected]);

  return (
    <>
      <div class="toolbar">
        <Search
          label="Go to an artifact by its id"
          button="Go"
          maxLength={LIMITS.keyChars}
          onSearch={open}
        />
        {loaded.data && <Extent {...loaded.data} />}
      </div>
      <Show loaded={loaded}>
        {({ page, artifact }) =>
          page.artifacts.length === 0 && !fact ? (
            <Empty title="Nothing has been published here">
              The graph is drawn from the first artifact on.{" "}
              <a href={to.lineage(lineage.name, "facts")}>See the facts</a>
            </Empty>
          ) : (
            <div class="card graph">
              {page.artifacts.length > 0 && (
                <Canvas lineage={lineage.name} drawing={drawingOf(page)} selected={selected} />
              )}
              <aside class="panel" aria-label="Details" ref={panel}>
                {picked && (
                  <a class="close" href={to.lineage(lineage.name)} aria-label="Close the details">
                    <Icon name="bad" />
                  </a>
                )}
                {fact && <FactPanel lineage={lineage} fact={fact} page={page} />}
                {!fact && artifact && (
                  <RevisionPanel lineage={lineage.name} artifact={artifact} page={page} />
                )}
                {!picked && <Overview lineage={lineage.name} page={page} />}
              </aside>
            </div>
          )
        }
      </Show>
    </>
  );
}

function Extent({ page, newest }: { page: GraphPage; newest: boolean }) {
  const revisions = count(page.artifacts.length, "revision");
  if (!page.truncated) return <p class="dim">The whole lineage: {revisions}.</p>;
  return (
    <p class="dim">
      {newest
        ? `The newest ${revisions} of a larger lineage. Open one to see its neighbourhood.`
        : `The nearest ${revisions} in a larger lineage. Open another to move on.`}
    </p>
  );
}
