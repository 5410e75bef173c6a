import { useEffect, useRef, useState } from "preact/hooks";
import type { FactRef } from "#client/index.ts";
import { LIMITS } from "#core/limits.ts";
import { to } from "../address.ts";
import type { TabProps } from "../lineage/tab.ts";
import { useLoad } from "../load.ts";
import { Icon } from "../ui/icon.tsx";
import { Search, searchInAddress } from "../ui/search.tsx";
import { Empty, Show } from "../ui/states.tsx";
import { count } from "../ui/text.tsx";
import { Canvas } from "./canvas.tsx";
import { drawingOf, idOf } from "./drawing.ts";
import { FactPanel } from "./fact-panel.tsx";
import { Matches, namedBy } from "./finder.tsx";
import { Overview } from "./overview.tsx";
import { RevisionPanel } from "./revision-panel.tsx";
import { type Centre, loadView, type View } from "./view.ts";

export function GraphTab({ lineage, query }: TabProps) {
  const key = query.get("fact");
  const fact: FactRef | undefined = key
    ? { key, source: query.get("source") || undefined }
    : undefined;
  // Opening a fact keeps the neighbourhood in which it was picked.
  const centre = useRef<Centre>({});
  if (!fact) {
    centre.current = {
      around: query.get("artifact") || undefined,
      revision: Number(query.get("revision")) || undefined,
    };
  }
  const loaded = useLoad(
    [centre.current, fact],
    (options) => loadView(lineage, centre.current, fact, options),
    { keep: true },
  );
  const [search, setSearch] = useState(searchInAddress);
  const open = async (text: string) => {
    // The list of matches says so if the search fails.
    const found = text && (await namedBy(lineage, text).catch(() => undefined));
    if (found && searchInAddress() === text) location.hash = to.artifact(lineage.name, found);
  };

  const picked = fact ?? loaded.data?.artifact;
  const selected = picked && idOf(picked);
  const panel = usePanel(selected, !loaded.behind, to.lineage(lineage.name));

  return (
    <>
      <div class="toolbar">
        <Search
          label="Search artifacts, or give ID@REV"
          maxLength={LIMITS.keyChars}
          onSearch={setSearch}
          onEnter={open}
        />
        {loaded.data && <Extent {...loaded.data} />}
      </div>
      {search && <Matches lineage={lineage} text={search} />}
      <Show loaded={loaded}>
        {({ page, artifact, ofFact }) =>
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
              <aside class="panel" aria-label="Details" tabIndex={-1} ref={panel}>
                {picked && (
                  <a class="close" href={to.lineage(lineage.name)} aria-label="Close the details">
                    <Icon name="bad" />
                  </a>
                )}
                {fact && !loaded.behind && (
                  <FactPanel lineage={lineage} fact={fact} page={ofFact} />
                )}
                {!fact && artifact && (
                  <RevisionPanel lineage={lineage} artifact={artifact} page={page} />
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

/**
 * Brings the details into view, and closes them on Escape. What had the focus often goes with the
 * old view, so it passes to the details when they open, and back to their box when they close.
 */
function usePanel(selected: string | undefined, isDrawn: boolean, closed: string) {
  const panel = useRef<HTMLElement>(null);
  const last = useRef<string | undefined>(undefined);
  useEffect(() => {
    if (!isDrawn || selected === last.current) return;
    const graph = panel.current?.parentElement;
    const boxes = [...(graph?.querySelectorAll<HTMLElement>(".box") ?? [])];
    const box =
      boxes.find(({ dataset }) => dataset.box === last.current) ??
      boxes.find(({ tabIndex }) => tabIndex === 0);
    last.current = selected;
    panel.current?.scrollTo(0, 0);
    // On a phone the panel lies under the graph, where a tap would seem to do nothing.
    if (selected) panel.current?.querySelector("h2")?.scrollIntoView({ block: "nearest" });
    const isKept = boxes.some((one) => one === document.activeElement);
    const isTyping = document.activeElement instanceof HTMLInputElement && searchInAddress() !== "";
    if (!isKept && !isTyping)
      (selected ? panel.current : box)?.focus({ preventScroll: !!selected });
  }, [selected, isDrawn]);
  useEffect(() => {
    const close = (event: KeyboardEvent) => {
      if (selected && event.key === "Escape" && !(event.target instanceof HTMLInputElement))
        location.hash = closed;
    };
    addEventListener("keydown", close);
    return () => removeEventListener("keydown", close);
  }, [selected]);
  return panel;
}

function Extent({ page, shows }: View) {
  const revisions = count(page.artifacts.length, "revision");
  if (!page.truncated) return <p class="dim">The whole lineage: {revisions}.</p>;
  const extents = {
    trouble: `${revisions} of a larger lineage, stale or suspect. Open one to see its neighbourhood.`,
    newest: `The newest ${revisions} of a larger lineage. Open one to see its neighbourhood.`,
    nearest: `The nearest ${revisions} in a larger lineage. Open another to move on.`,
  };
  return <p class="dim">{extents[shows]}</p>;
}
