import type { Command } from "commander";
import type { KeyInfo } from "#core/schemas/key.ts";
import { timestamp } from "#core/time.ts";
import { jsonOption, parseDuration, repeatedList, type SharedOptions } from "../../io/options.ts";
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
    .requiredOption("--scope <scopes>", "such as read,gate (repeatable)", repeatedList)
    .option("--prefix <prefix>", "only reach names that start so (repeatable)", repeatedList)
    .option(
      "--read-prefix <prefix>",
      "also read and pin names that start so (repeatable)",
      repeatedList,
    )
    .option("--expires-in <duration>", "refuse the key after this long, such as 30d", parseDuration)
    .action(create);
}

export function revokeCommand(command: Command): void {
  command.arguments("<id>").description("Revoke a key").addOption(jsonOption()).action(revoke);
}

function describe(key: KeyInfo): string {
  const names = (prefixes: string[]) => prefixes.map((prefix) => `${prefix}*`).join(", ");
  return [
    key.id,
    key.name,
    key.scopes.join(",") + (key.prefixes ? ` on ${names(key.prefixes)}` : ""),
    key.readPrefixes && `reads ${names(key.readPrefixes)}`,
    key.expiresAt && `until ${key.expiresAt}`,
    key.revokedAt && `revoked ${key.revokedAt}`,
  ]
    .filter(Boolean)
    .join("  ");
}

async function list(options: SharedOptions): Promise<void> {
  const keys = await all(connect().keys.list());
  show(options, { keys }, () =>
    keys.length > 0 ? keys.map(describe) : ["There is no key but the admin secret."],
  );
}

interface CreateOptions extends SharedOptions {
  scope: string[];
  prefix?: string[];
  readPrefix?: string[];
  expiresIn?: number;
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { scope, prefix, readPrefix, expiresIn } = options;
  const created = await connect().keys.create({
    name,
    scopes: scope,
    prefixes: prefix,
    readPrefixes: readPrefix,
    expiresAt: expiresIn === undefined ? undefined : timestamp(Date.now() + expiresIn),
  });
  // The key stands alone on standard output, so that a script can capture it.
  if (!options.json) tell(`Made ${created.id}. The key is not shown again.`);
  show(options, created, () => [created.key]);
}

async function revoke(id: string, options: SharedOptions): Promise<void> {
  const key = await connect().keys.revoke(id);
  show(options, key, () => [describe(key)]);
}
