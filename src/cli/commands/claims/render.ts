import type { Command } from "commander";
import type { LookOptions } from "#claims/context.ts";
import { printable } from "#claims/errors.ts";
import { renderRules } from "#claims/rules/render.ts";
import { emit, feedback } from "../../io/output.ts";
import { running } from "./options.ts";
import { fromRoot } from "./paths.ts";

export function renderCommand(command: Command): void {
  running(command)
    .arguments("<file>")
    .description("print a rules file without its stale sentences")
    .action(render);
}

async function render(file: string, flags: LookOptions): Promise<void> {
  const options = { ...flags, ...feedback() };
  const { text, unplaced } = await renderRules(fromRoot(file), options);
  for (const { id, state, text: claim } of unplaced) {
    options.onNote?.(`${id} is ${state}, but its sentence was not found: ${claim}`);
  }
  // A pipe gets the file's own text. A terminal must not act on what is in it.
  await emit(process.stdout.isTTY ? text.replace(/[^\t\r\n]+/g, printable) : text);
}
