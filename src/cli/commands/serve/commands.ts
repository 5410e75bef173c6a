import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../io/duration.ts";

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Write a number from 0 to 65535.");
}

function parseRate(text: string): string {
  if (/^\d{1,9}$/.test(text)) return text;
  throw new InvalidArgumentError("Write a whole number, or 0 for no limit.");
}

export function addServiceCommands(program: Command): void {
  program
    .command("serve")
    .description("Run the service on this machine")
    .option("--port <port>", "port on 127.0.0.1, or 0 for any free one", parsePort, 8787)
    .option("--data <folder>", "where everything is kept", ".stillholds-data")
    .option("--allow-private-urls", "let it call loopback and private addresses")
    .addOption(
      new Option("--cron-every <period>", "how often Cron runs")
        .argParser(parseDuration)
        .default(60_000, "1m"),
    )
    .option("--requests-per-minute <n>", "limit each key (default: no limit)", parseRate)
    .option("--log-requests", "log a JSON line for each request")
    .action(async (options) => (await import("./serve.ts")).serve(options));

  program
    .command("demo")
    .description("Watch Stillholds stop a plan, or notice a rule that no longer holds")
    .addArgument(
      new Argument("[story]", "which one to show").choices(["gate", "claims"]).default("gate"),
    )
    .option("--keep", "leave the service running with the demo's data")
    .action(async (story, options) => (await import("../../demo/demo.ts")).demo(story, options));
}
