#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { VERSION } from "#core/version.ts";
import { addFencingCommands } from "./commands/attempts/commands.ts";
import { addClaimsCommands } from "./commands/claims/commands.ts";
import { addOperationsCommands } from "./commands/lineage/commands.ts";
import { addAgentsCommands } from "./commands/mcp/commands.ts";
import { addServiceCommands } from "./commands/serve/commands.ts";
import { addSourcesCommands } from "./commands/sources/commands.ts";
import { EXIT } from "./io/errors.ts";

const program = new Command("stillholds")
  .description("Checks that plans and claims still rest on facts that hold.")
  .version(VERSION)
  .enablePositionalOptions()
  .exitOverride();

// Each area only declares its commands here, and loads their code when one runs.
addServiceCommands(program);
addClaimsCommands(program);
addOperationsCommands(program);
addSourcesCommands(program);
addFencingCommands(program);
addAgentsCommands(program);

// A reader such as `head` may leave early. That must not turn a verdict into a crash.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  } else {
    const message = error instanceof Error ? error.message : String(error);
    console.error(process.env.STILLHOLDS_DEBUG ? error : `stillholds: ${message}`);
    process.exitCode = EXIT.usage;
  }
}
