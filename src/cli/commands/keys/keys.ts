import type { KeyInfo } from "#core/schemas/key.ts";
import { all, connect, type Shared, show } from "../../io/session.ts";

function describe({ id, name, scopes, prefixes, revokedAt }: KeyInfo): string {
  const reach = prefixes ? ` on ${prefixes.map((prefix) => `${prefix}*`).join(", ")}` : "";
  return `${id}  ${name}  ${scopes.join(",")}${reach}${revokedAt ? `  revoked ${revokedAt}` : ""}`;
}

const split = (values: string[]) =>
  values.flatMap((value) => value.split(",")).map((word) => word.trim());

export async function list(options: Shared): Promise<void> {
  const keys = await all(connect().keys.list());
  show(options, { keys }, () =>
    keys.length > 0 ? keys.map(describe) : ["There is no key but the admin secret."],
  );
}

export async function create(
  name: string,
  options: Shared & { scope: string[]; prefix?: string[] },
): Promise<void> {
  const prefixes = options.prefix && split(options.prefix);
  const created = await connect().keys.create({ name, scopes: split(options.scope), prefixes });
  // The key stands alone on standard output, so that a script can capture it.
  if (!options.json) console.error(`Made ${created.id}. The key is not shown again.`);
  show(options, created, () => [created.key]);
}

export async function revoke(id: string, options: Shared): Promise<void> {
  const key = await connect().keys.revoke(id);
  show(options, key, () => [describe(key)]);
}
