import { messageOf } from "#claims/errors.ts";
import { fieldsOf } from "#claims/text.ts";
import { pageFlaw } from "#core/backup-page.ts";
import { BACKUP_FORMAT, type BackupPage, backupPage } from "#core/schemas/backup.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonLinesOf } from "../../io/json-lines.ts";
import { connect, emit, type Shared, show } from "../../io/session.ts";
import { jsonText } from "../../io/terminal.ts";

export async function exportLineage(name: string): Promise<void> {
  for await (const page of connect().operations.exportLineage(name))
    await emit(`${jsonText(page, 0)}\n`);
}

export async function restore(
  name: string,
  file: string,
  options: Shared & { withoutHistory?: boolean },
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

export async function remove(name: string, options: Shared & { yes?: boolean }): Promise<void> {
  if (!options.yes)
    throw new UsageError(`Only an export can bring ${name} back. Pass --yes to delete it.`);
  show(options, await connect().operations.deleteLineage(name), () => [
    `${name} is deleted. Its history and its used once keys stay.`,
  ]);
}
