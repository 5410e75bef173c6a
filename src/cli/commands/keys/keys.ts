import type { Command } from "commander";
import type { KeyInfo } from "#core/schemas/key.ts";
import { jsonOption, repeated, type SharedOptions } from "../../io/options.ts";
import { show, tell } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";

export function listCommand(command: Command): void {
  command.description("List the keys").addOption(jsonOption()).action(list);
}

export function createCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("Make a key, and print it this once")
    .addOption(jsonOption())
    .requiredOption("--scope <scopes>", "such as read,gate (repeatable)", repeated)
    .option("--prefix <prefix>", "only reach names that start so (repeatable)", repeated)
    .action(create);
}

export function revokeCommand(command: Command): void {
  command.arguments("<id>").description("Revoke a key").addOption(jsonOption()).action(revoke);
}

function describe({ id, name, scopes, prefixes, revokedAt }: KeyInfo): string {
  const reach = prefixes ? ` on ${prefixes.map((prefix) => `${prefix}*`).join(", ")}` : "";
  return `${id}  ${name}  ${scopes.join(",")}${reach}${revokedAt ? `  revoked ${revokedAt}` : ""}`;
}

const split = (values: string[]) =>
  values.flatMap((value) => value.split(",")).map((word) => word.trim());

async function list(options: SharedOptions): Promise<void> {
  const keys = await all(connect().keys.list());
  show(options, { keys }, () =>
    keys.length > 0 ? keys.map(describe) : ["There is no key but the admin secret."],
  );
}

async function create(
  name: string,
  options: SharedOptions & { scope: string[]; prefix?: string[] },
): Promise<void> {
  const prefixes = options.prefix && split(options.prefix);
  const created = await connect().keys.create({ name, scopes: split(options.scope), prefixes });
  // The key stands alone on standard output, so that a script can capture it.
  if (!options.json) tell(`Made ${created.id}. The key is not shown again.`);
  show(options, created, () => [created.key]);
}

async function revoke(id: string, options: SharedOptions): Promise<void> {
  const key = await connect().keys.revoke(id);
  show(options, key, () => [describe(key)]);
}
