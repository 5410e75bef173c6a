import type { Command } from "commander";
import type { Lineage } from "#client/index.ts";
import { LIMITS } from "#core/limits.ts";
import type { GraphPage, Status } from "#core/schemas/artifact.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { revisionLabel, revisionOf, sentenceAfter, wordedLabel } from "../../io/arguments.ts";
import { formatOption, jsonOption, lineageOption, type SharedOptions } from "../../io/options.ts";
import { type Line, labelled, tell } from "../../io/output.ts";
import { lineageOf, showWorded } from "../../io/service.ts";
import { pinLabel, pinRow } from "./pins.ts";

type Graph = Pick<GraphPage, "artifacts" | "observations" | "truncated">;

const FORMATS: Record<string, (graph: Graph, textOf: TextOf) => Line[]> = {
  text: linesOf,
  dot: dotOf,
};
const COLOURS: Record<Status, string> = { fresh: "black", suspect: "orange", stale: "red" };

export function graphCommand(command: Command): void {
  command
    .arguments("[id[@revision]]")
    .description("Show what rests on what: in the whole lineage, or around one artifact")
    .addOption(jsonOption())
    .addOption(lineageOption())
    .addOption(formatOption(Object.keys(FORMATS)))
    .action(async (which: string | undefined, options: SharedOptions & { format: string }) => {
      const lineage = lineageOf(options);
      const graph = await (which === undefined ? whole(lineage) : around(lineage, which));
      const format = FORMATS[options.format] ?? linesOf;
      await showWorded(lineage, options, graph, (textOf) => format(graph, textOf));
      if (graph.truncated) tell("note: the lineage has more revisions than these.");
    });
}

async function whole(lineage: Lineage): Promise<Graph> {
  const pages: GraphPage[] = [];
  for (let after: number | null = 0; after !== null; ) {
    const page: GraphPage = await lineage.graph({ after, limit: LIMITS.pageItems });
    pages.push(page);
    after = page.next;
  }
  const facts = pages.flatMap(({ observations }) => observations);
  const byName = new Map(facts.map((fact) => [`${fact.source ?? ""}/${fact.key}`, fact]));
  return {
    artifacts: pages.flatMap(({ artifacts }) => artifacts),
    observations: [...byName.values()],
    truncated: false,
  };
}

async function around(lineage: Lineage, which: string): Promise<Graph> {
  const { id, revision } = /@\d+$/.test(which) ? revisionOf(which) : { id: which };
  const query = { around: id, revision, limit: LIMITS.pageItems };
  const { artifacts, observations, truncated } = await lineage.graph(query);
  return { artifacts, observations, truncated };
}

function linesOf({ artifacts }: Graph, textOf: TextOf): Line[] {
  if (artifacts.length === 0) return ["Nothing has been published."];
  return artifacts.flatMap((artifact) => [
    `${wordedLabel(artifact, textOf)} is ${artifact.status}${artifact.retiredAt ? ", and retired" : ""}.`,
    ...labelled(artifact.dependencies.map((pin) => pinRow(pin, textOf))),
  ]);
}

/** For Graphviz. A fact and a revision may have one name, so each node's id says which it is. */
function dotOf({ artifacts }: Graph, textOf: TextOf): string[] {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;
  const lines = artifacts.flatMap((artifact) => {
    const label = revisionLabel(artifact);
    const node = quoted(`revision ${label}`);
    const edges = artifact.dependencies.flatMap((pin) => {
      const from = quoted(
        `${"key" in pin ? `fact ${pin.source ?? ""}` : "revision"} ${pinLabel(pin)}`,
      );
      return [
        `  ${from} [label=${quoted(pinLabel(pin) + sentenceAfter(pin, textOf))}];`,
        `  ${from} -> ${node} [color=${COLOURS[pin.status]}, style=${pin.required ? "solid" : "dashed"}];`,
      ];
    });
    return [
      `  ${node} [label=${quoted(wordedLabel(artifact, textOf))}, shape=box, color=${COLOURS[artifact.status]}];`,
      ...edges,
    ];
  });
  return ["digraph {", ...new Set(lines), "}"];
}
