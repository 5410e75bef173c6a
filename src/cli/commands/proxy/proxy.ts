import type { Command } from "commander";
import { lineageOption } from "../../io/options.ts";
import { withServer } from "./options.ts";

/** Each loads its code only when it runs, so that help needs no MCP SDK. */
export function proxyCommand(command: Command): void {
  withServer(command)
    .description("Stand before an MCP server, and stop writes whose reads have changed")
    .enablePositionalOptions()
    .option("--config <file>", "which reads each write rests on, in YAML")
    .option("--shadow", "forward every write, and note which would have been denied")
    .addOption(lineageOption("gate writes in this lineage, and remember reads across restarts"))
    .action(async (server, options) => (await import("./run.ts")).runProxy(server, options));
}

export function initCommand(command: Command): void {
  withServer(command)
    .description("Write a configuration to start from, with the server's tools")
    .option("--config <file>", "where to write it, or - to print it", "proxy.yaml")
    .action(async (server, options) => (await import("./init.ts")).writeStarter(server, options));
}

export function serviceCommand(command: Command): void {
  command
    .description("Run the proxies' local service. A proxy starts this by itself")
    .action(async () => (await import("./local-service.ts")).hostLocalService());
}
