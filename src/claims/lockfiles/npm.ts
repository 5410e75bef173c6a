import { fieldsOf, isRecord } from "../text.ts";
import { type Locked, type LockFormat, splitName, textOf, underBothNames } from "./format.ts";

const FOLDER = "node_modules/";

function fromPackages(entries: Record<string, unknown>): Locked[] {
  return Object.entries(entries).flatMap(([path, value]) => {
    const at = path.lastIndexOf(FOLDER);
    if (at < 0) return [];
    const link = fieldsOf(value);
    const entry = link.link ? fieldsOf(entries[textOf(link.resolved) ?? "?"]) : link;
    const revision = /^git.*(#.+)$/.exec(textOf(entry.resolved) ?? "")?.[1] ?? "";
    const version = textOf(entry.version);
    const name = path.slice(at + FOLDER.length);
    return underBothNames({ name, version: version && version + revision }, textOf(entry.name));
  });
}

/** Version 1 nests copies instead of listing their paths. */
function fromDependencies(root: Record<string, unknown>): Locked[] {
  const queue = Object.entries(fieldsOf(root.dependencies));
  const packages: Locked[] = [];
  for (const [name, value] of queue) {
    const version = textOf(fieldsOf(value).version);
    const [real, fixed] = version?.startsWith("npm:")
      ? splitName(version.slice(4))
      : [name, version];
    packages.push(
      ...underBothNames({ name, version: fixed?.startsWith("file:") ? undefined : fixed }, real),
    );
    queue.push(...Object.entries(fieldsOf(fieldsOf(value).dependencies)));
  }
  return packages;
}

export const npm: LockFormat = {
  parse(text) {
    const root = fieldsOf(JSON.parse(text));
    if (isRecord(root.packages)) return { packages: fromPackages(root.packages) };
    if (root.lockfileVersion === 1 || root.dependencies)
      return { packages: fromDependencies(root) };
    throw new Error("it lists no packages");
  },
};
