import { posix } from "node:path";
import type { Files } from "../files.ts";
import { compileGlob, isWithin } from "../glob.ts";
import { cachePer } from "../memo.ts";
import { fieldsOf, itemsOf } from "../text.ts";
import { textOf } from "./definitions.ts";
import { parseManifest } from "./package-json.ts";

/** One package of an npm, pnpm, Yarn or Bun workspace. Paths start at the repository's root. */
export interface Workspace {
  /** Its package.json. */
  path: string;
  /** Its folder, from the root of the workspace. */
  folder: string;
  name?: string;
  /** Its package.json does not parse, so its name is not known. */
  unreadable?: true;
}

async function patternsAt(files: Files, root: string): Promise<string[]> {
  const [pnpmPath, path] = [
    posix.join(root, "pnpm-workspace.yaml"),
    posix.join(root, "package.json"),
  ];
  const pnpm = await files.read(pnpmPath);
  let declared: unknown;
  if (pnpm) {
    const document = (await import("yaml")).parseDocument(textOf(pnpmPath, pnpm.bytes));
    if (document.errors.length > 0) throw new Error(`${pnpmPath} is not valid YAML`);
    declared = fieldsOf(document.toJS()).packages;
  }
  const manifest = declared ? undefined : await files.read(path);
  if (manifest) declared = parseManifest(path, manifest.bytes).workspaces;
  return itemsOf(fieldsOf(declared).packages ?? declared).filter(
    (each) => typeof each === "string",
  );
}

async function listWorkspaces(files: Files, root: string): Promise<Workspace[]> {
  const patterns = await patternsAt(files, root);
  const globOf = (pattern: string) => posix.join(root, pattern.replace(/^!/, ""), "package.json");
  const excluded = patterns
    .filter((each) => each.startsWith("!"))
    .map(globOf)
    .map(compileGlob);
  const found = new Map<string, Workspace>();
  for (const glob of patterns.filter((each) => !each.startsWith("!")).map(globOf)) {
    for (const path of glob.startsWith("..") ? [] : ((await files.find(glob))?.paths ?? [])) {
      if (/(^|\/)node_modules\//.test(path) || excluded.some(({ test }) => test(path))) continue;
      const file = await files.read(path);
      if (!file) continue;
      const folder = posix.relative(`/${root}`, `/${posix.dirname(path)}`);
      try {
        const { name } = parseManifest(path, file.bytes);
        found.set(path, { path, folder, name: typeof name === "string" ? name : undefined });
      } catch {
        found.set(path, { path, folder, unreadable: true });
      }
    }
  }
  return [...found.values()];
}

const listings = cachePer<Promise<Workspace[]>>();

/** The packages that the workspace in the folder `root` declares. None, if it is no workspace. */
export const workspacesOf = (files: Files, root = ""): Promise<Workspace[]> =>
  listings(files, root, () => listWorkspaces(files, root));

/**
 * The packages that a selector of `pnpm --filter`, `npm -w` or `yarn workspace` names: by name,
 * with or without the scope, by folder, or by a glob of either. The dependencies that pnpm's `...`
 * would add are left out.
 *
 * @example selectWorkspaces(await workspacesOf(files), "@acme/shop") // [{ path, folder, name }]
 */
export function selectWorkspaces(all: readonly Workspace[], selector: string): Workspace[] {
  const wanted = selector.replace(/^\.\.\.\^?|\^?\.\.\.$/g, "").replace(/^\{([^,]*)\}$/, "$1");
  const place = posix.join(wanted, ".").replace(/\/$/, "");
  const glob = compileGlob(place);
  const fits = (text = "") => (glob.plain ? text === place : glob.test(text));
  const tests: ((each: Workspace) => boolean)[] = [
    ({ name }) => !wanted.startsWith(".") && name !== undefined && fits(name),
    ({ name }) => !wanted.startsWith(".") && name !== undefined && fits(posix.basename(name)),
    ({ folder }) => fits(folder) || isWithin(folder, place),
  ];
  return tests.map((test) => all.filter(test)).find((found) => found.length > 0) ?? [];
}
