import type { Command } from "commander";
import { messageOf } from "#claims/errors.ts";
import { fieldsOf } from "#claims/text.ts";
import { pageFlaw } from "#core/backup-page.ts";
import { BACKUP_FORMAT, type BackupPage, backupPage } from "#core/schemas/backup.ts";
import { validate } from "#core/validate.ts";
import { jsonLinesOf } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, LINEAGE_VARIABLE, type SharedOptions } from "../../io/options.ts";
import { emitJson, show } from "../../io/output.ts";
import { connect } from "../../io/service.ts";

const NAME_HELP = `the lineage (env: ${LINEAGE_VARIABLE})`;

export function exportCommand(command: Command): void {
  command
    .description("Print a lineage as JSON Lines")
    .argument("[name]", NAME_HELP)
    .addOption(jsonOption())
    .action((name) => exportLineage(nameOf(name)));
}

export function restoreCommand(command: Command): void {
  command
    .description("Replace a lineage with an export. It is left faulted.")
    .usage("[options] [name] <file>")
    .argument("[name]", NAME_HELP)
    .argument("[file]", "the export")
    .addOption(jsonOption())
    .option("--without-history", "go on although history cannot say what happened since")
    .action((first, second, options) => {
      if (first === undefined) throw new UsageError("Name the file that holds the export.");
      return second === undefined
        ? restore(nameOf(undefined), first, options)
        : restore(nameOf(first), second, options);
    });
}

export function deleteCommand(command: Command): void {
  command
    .description("Delete a lineage. Its history and used once keys stay.")
    .argument("[name]", NAME_HELP)
    .addOption(jsonOption())
    .option("--yes", "confirm it")
    .action((name, options) => remove(nameOf(name), options));
}

/** An empty name is refused, so that a script's unset "$NAME" cannot reach another lineage. */
function nameOf(typed: string | undefined): string {
  const name = typed ?? process.env[LINEAGE_VARIABLE];
  if (name) return name;
  throw new UsageError(`Name a lineage, here or in ${LINEAGE_VARIABLE}.`);
}

async function exportLineage(name: string): Promise<void> {
  for await (const page of connect().operations.exportLineage(name)) await emitJson(page);
}

async function restore(
  name: string,
  file: string,
  options: SharedOptions & { withoutHistory?: boolean },
): Promise<void> {
  const { operations } = connect();
  const { withoutHistory } = options;
  const send = (page: BackupPage) => operations.restoreLineage(name, { page, withoutHistory });
  // The last page is what changes the lineage, so each is held back until the next has been read.
  let held: BackupPage | undefined;
  for await (const { value, place } of jsonLinesOf(file)) {
    const page = pageOf(value, place);
    const flaw = pageFlaw(page, held);
    if (flaw) throw new UsageError(`${place} ${flaw}. Nothing was changed.`);
    if (held) await send(held);
    held = page;
  }
  if (held?.next !== null)
    throw new UsageError(`${file} ends before its last page. Nothing was changed.`);
  show(options, await send(held), () => [
    `${name} is restored, and faulted. Run stillholds recover --lineage ${name}, then observe its facts again.`,
  ]);
}

function pageOf(value: unknown, place: string): BackupPage {
  if (fieldsOf(value).format !== BACKUP_FORMAT)
    throw new UsageError(`${place} was not written by stillholds lineage export.`);
  try {
    return validate(backupPage, value);
  } catch (error) {
    throw new UsageError(`${place}: ${messageOf(error)}`);
  }
}

async function remove(name: string, options: SharedOptions & { yes?: boolean }): Promise<void> {
  if (!options.yes)
    throw new UsageError(`Only an export can bring ${name} back. Pass --yes to delete it.`);
  show(options, await connect().operations.deleteLineage(name), () => [
    `${name} is deleted. Its history and its used once keys stay.`,
  ]);
}
