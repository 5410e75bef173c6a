import { existsSync, writeFileSync } from "node:fs";
import { askForTools } from "#proxy/config/listing.ts";
import { starterFor } from "#proxy/config/starter.ts";
import { UsageError } from "../../io/errors.ts";
import { emit, print, tell } from "../../io/output.ts";
import type { ServerOptions } from "./options.ts";
import { serverLink } from "./server-link.ts";

export async function writeStarter(
  command: string[],
  options: ServerOptions & { config: string },
): Promise<void> {
  const { config: file } = options;
  const server = serverLink(command, options);
  if (file !== "-" && existsSync(file))
    throw new UsageError(
      `${file} exists. Name another file with --config, or print the starter with --config -.`,
    );
  const tools = await askForTools(server, tell);
  const starter = starterFor(tools);
  if (file === "-") return emit(starter);
  writeFileSync(file, starter, { flag: "wx" });
  const reads = tools.filter((tool) => tool.readOnly).length;
  print([
    `Wrote ${file}: the server has ${tools.length} tools, and marks ${reads} as reads.`,
    "Edit it, and pass it to the proxy with --config and its full path.",
  ]);
}
