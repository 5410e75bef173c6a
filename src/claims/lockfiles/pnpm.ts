import { parseAllDocuments } from "yaml";
import { fieldsOf } from "../text.ts";
import { type Lock, type Locked, type LockFormat, splitName, textOf } from "./format.ts";

const GROUPS = ["dependencies", "devDependencies", "optionalDependencies"];

/** Keys are `/name/1.0.0_peer` in version 5, `/name@1.0.0(peer)` in 6, and lose the slash in 9. */
function fromKey(key: string, slashed: boolean): Locked {
  const bare = key.replace(/^\//, "").replace(/\(.*$/, "");
  const [, name = bare, version] = slashed
    ? (/^(.+)\/(\d[^/_]*)(_.*)?$/.exec(bare) ?? [])
    : [bare, ...splitName(bare)];
  return { name, version: /^(file|link):/.test(version ?? "") ? undefined : version || undefined };
}

function parseDocument(root: Record<string, unknown>): Required<Omit<Lock, "includes">> {
  const version = Number.parseFloat(String(root.lockfileVersion));
  if (Number.isNaN(version)) throw new Error("it has no lockfileVersion");
  const entries = Object.entries(fieldsOf(root.packages));
  const packages = entries.map(([key, value]) => {
    const locked = fromKey(key, version < 6);
    const name = textOf(fieldsOf(value).name);
    return name ? { name, version: textOf(fieldsOf(value).version) } : locked;
  });
  const required: string[] = [];
  const importers = [root, ...Object.values(fieldsOf(root.importers))];
  const users = [...entries.map(([, value]) => value), ...Object.values(fieldsOf(root.snapshots))];
  for (const user of [...importers, ...users]) {
    for (const [name, value] of GROUPS.flatMap((group) =>
      Object.entries(fieldsOf(fieldsOf(user)[group])),
    )) {
      const target = (textOf(value) ?? textOf(fieldsOf(value).version) ?? "").replace(/\(.*$/, "");
      if (/^\d[^@]*(_|$)/.test(target)) required.push(name);
      else if (target.startsWith("link:")) packages.push({ name });
      // An alias: the key of another package stands where a version would.
      else if (/^\/|^@?[^:@]+@\d/.test(target)) {
        packages.push({ name, version: fromKey(target, version < 6).version });
      }
    }
  }
  const early = version >= 9 && entries.length > 0 && !root.snapshots;
  const doubt = early ? "it has no snapshots" : entries.length === 0 ? "it lists no packages" : "";
  return { packages, required, doubt };
}

export const pnpm: LockFormat = {
  parse(text) {
    // With the failsafe schema, version 1.10 does not become the number 1.1.
    const documents = [...parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false })];
    const error = documents.flatMap(({ errors }) => errors)[0];
    if (error) throw error;
    // A first document, where there are two, locks pnpm's own tools.
    return parseDocument(fieldsOf(documents.at(-1)?.toJS()));
  },
};
