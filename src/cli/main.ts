#!/usr/bin/env node
import { CommanderError } from "commander";
import { messageOf } from "#claims/errors.ts";
import { programFor } from "./commands/index.ts";
import { EXIT } from "./io/errors.ts";
import { tell } from "./io/output.ts";

// A reader such as `head` may leave early. That must not turn a verdict into a crash.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await (await programFor(process.argv[2])).parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  } else {
    if (process.env.STILLHOLDS_DEBUG) console.error(error);
    else tell(`stillholds: ${messageOf(error)}`);
    process.exitCode = EXIT.usage;
  }
}
