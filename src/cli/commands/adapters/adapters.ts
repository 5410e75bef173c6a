import type { Command } from "commander";
import { adapterInput, type Registration } from "#core/fencing/registration.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "../../io/errors.ts";
import { namedIn } from "../../io/named.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { type Line, paint, print, show } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";

export function listCommand(command: Command): void {
  command.description("List the adapters").addOption(jsonOption()).action(list);
}

export function applyCommand(command: Command): void {
  command
    .arguments("<file>")
    .description(
      "Register or replace the adapters of a YAML or JSON file. Others stay as they are.",
    )
    .addOption(jsonOption())
    .option("--dry-run", "only check the file")
    .action(apply);
}

export function removeCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("Remove an adapter, so that nothing more is sent through it")
    .addOption(jsonOption())
    .action(remove);
}

function describe(adapter: Registration): Line[] {
  const { name, mechanism, replay, runsIn, targets, request } = adapter;
  return [
    paint("bold", name, `  ${mechanism}, ${replay}, runs in the ${runsIn}`),
    ...targets.map(({ url }) => `  ${request ? `${request.method} ` : ""}${url}`),
  ];
}

async function list(options: SharedOptions): Promise<void> {
  const adapters = await all(connect().adapters.list());
  show(options, { adapters }, () =>
    adapters.length === 0 ? ["There are no adapters."] : adapters.flatMap(describe),
  );
}

async function apply(file: string, options: SharedOptions & { dryRun?: boolean }): Promise<void> {
  const wanted = await namedIn(file, "adapter", (given) =>
    validate(adapterInput, given, "adapter"),
  );
  if (options.dryRun) {
    const names = [...wanted.keys()];
    const said = `Would register ${names.join(", ") || "nothing"}. Nothing was changed.`;
    return show(options, { dryRun: true, names }, () => [said]);
  }
  const adapters: Registration[] = [];
  // Each is shown once it is stored, so that a failure halfway leaves a true account.
  for (const [name, input] of wanted) {
    const adapter = await connect().adapters.put(name, input);
    adapters.push(adapter);
    if (!options.json) print(describe(adapter));
  }
  show(options, { adapters }, () => [`Registered ${adapters.length}.`]);
}

async function remove(name: string, options: SharedOptions): Promise<void> {
  const answer = await connect().adapters.delete(name);
  if (!answer.deleted) throw new UsageError(`There is no adapter ${name}.`);
  show(options, answer, () => [`Removed ${name}.`]);
}
