import type { Command } from "commander";
import { lineageOption } from "../../io/options.ts";

/** The server loads only when it runs, so that help needs no MCP SDK. */
export function mcpCommand(command: Command): void {
  command
    .description("serve the claims and the gate to an agent, as an MCP server on stdio")
    .option("--cwd <folder>", "a folder of the repository (default: the current one)")
    .option("--offline", "never touch the network for a claim: what needs it is suspect")
    .option("--no-write", "leave the claim store alone: record nothing, and add nothing")
    .option("--allow-revalidate", "let the model revalidate stale claims")
    .option("--allow-commands", "run the commands that claims name, and let the model add more")
    .option("--allow-sql", "run the queries that claims name, and let the model add more")
    .addOption(lineageOption("the lineage of a tool call that names none"))
    .action(async (flags) => (await import("./server.ts")).serveMcp(flags));
}
