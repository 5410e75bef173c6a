import type { Command } from "commander";
import { repeated } from "../../io/options.ts";

export interface ServerOptions {
  url?: string;
  header?: string[];
}

/** The two ways to name an MCP server. */
export function withServer(command: Command): Command {
  return command
    .usage("[options] -- COMMAND [ARG...]")
    .argument("[server...]", "the command that starts the MCP server")
    .option("--url <url>", "the MCP server's address, in place of a command")
    .option(
      "--header <header>",
      "with --url, as in 'Authorization: Bearer $TOKEN'. A $NAME is taken from the environment",
      repeated,
    )
    .passThroughOptions();
}
