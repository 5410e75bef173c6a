import type { Command } from "commander";
import { parseNumber } from "../../io/options.ts";
import { proxiedFetch } from "../../io/proxy.ts";

/** The flags of a command that looks at evidence. */
export function looking(command: Command): Command {
  return command
    .setOptionValue("fetch", proxiedFetch)
    .option("--include-uncommitted", "look at the index and the work tree instead of HEAD")
    .option("--offline", "never touch the network: what needs it is suspect")
    .option(
      "--workers <n>",
      "URLs, commands and queries in progress at once (default: 8)",
      parseNumber,
    );
}

/** The same, for one that may also run the commands and queries that claims name. */
export function running(command: Command): Command {
  return looking(command)
    .option("--allow-commands", "run the commands that claims name")
    .option("--allow-sql", "run the queries that claims name");
}
