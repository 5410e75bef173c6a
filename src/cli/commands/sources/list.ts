import { Stillholds } from "#client/index.ts";
import { columns, type OutputOptions, output } from "./output.ts";

export async function list(options: OutputOptions): Promise<void> {
  const sources = [];
  for await (const source of new Stillholds().sources()) sources.push(source);
  const rows = sources.map(({ name, kind, suspect, watches }) => [
    name,
    kind,
    suspect ? "suspect" : "ok",
    watches ?? "",
  ]);
  const none = "There are no sources. Add one with stillholds source add.";
  output(options, { sources }, rows.length > 0 ? columns(rows) : [none]);
}
