import type { Command } from "commander";

export function addAgentsCommands(program: Command): void {
  program
    .command("mcp")
    .description("serve the claims and the gate to an agent, as an MCP server on stdio")
    .helpGroup("Agents:")
    .option("--cwd <folder>", "a folder of the repository (default: the current one)")
    .option("--offline", "never touch the network for a claim: what needs it is suspect")
    .option("--no-write", "leave the claim store alone: record nothing, and add nothing")
    .option("--allow-revalidate", "let the model revalidate stale claims")
    .option("--allow-commands", "run the commands that claims name, and let the model add more")
    .option("--allow-sql", "run the queries that claims name, and let the model add more")
    .action(async (flags) => (await import("./mcp.ts")).mcp(flags));
}
