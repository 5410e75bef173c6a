import { posix } from "node:path";
import { cachePer } from "../../memo.ts";
import { parseManifest, selectWorkspaces, workspacesOf } from "../../scripts/index.ts";
import { fieldsOf } from "../../text.ts";
import { operandsIn, optionIn, type ShellCommand } from "../reading/commands.ts";
import type { Mention, Reference } from "../reading/reference.ts";
import { parentOf } from "../repository/paths.ts";
import type { Repository } from "../repository/repository.ts";
import { nearMiss } from "../repository/spelling.ts";
import { type Kind, NOT_FOUND } from "./kind.ts";
import { definerOf, definersIn, proposeScript, scriptRemoval, withScript } from "./script-fault.ts";

const MANIFEST = "package.json";
/** What these run is the package manager's own command, and no script. */
const BUILT_IN =
  /^(add|install|i|ci|remove|rm|uninstall|update|up|upgrade|exec|dlx|x|init|create|publish|pack|link|unlink|why|audit|outdated|workspaces?|list|ls|info|view|config|set|store|cache|prune|dedupe|rebuild|patch|patch-commit|version|import|fetch|deploy|env|setup|login|node|npm|global|bin|approve-builds|licenses|help|self-update|plugin|tsc)$/;
const FOLDER = ["-C", "--dir", "--cwd", "--prefix"];
const WORKSPACE = ["--filter", "-F", "--workspace"];

function read({ words: [owner = "", ...words], folder }: ShellCommand): Reference[] {
  if (!/^(npm|pnpm|yarn|bun)$/.test(owner)) return [];
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const choosers = [
    ...WORKSPACE,
    ...(owner === "npm" ? ["-w"] : []),
    ...(owner === "yarn" ? ["workspace"] : []),
  ];
  const operands = operandsIn(own, [...FOLDER, ...choosers]).filter(
    (word) => !choosers.includes(word),
  );
  const [verb = "", script] = operands;
  const explicit = verb === "run" || verb === "run-script";
  const implied =
    owner === "npm" ? /^(test|start)$/.test(verb) : owner !== "bun" && !BUILT_IN.test(verb);
  const name = explicit ? script : implied ? verb : undefined;
  if (!name || !/^[a-z<][\w:<>-]*$/i.test(name)) return [];
  const all = own.some((word) => /^(-r|--recursive|--workspaces|-ws)$/.test(word));
  const inner = optionIn(own, FOLDER);
  return [
    {
      name,
      written: [owner, ...words.slice(0, words.lastIndexOf(name, own.length) + 1)].join(" "),
      owner,
      weight: explicit || owner === "npm" ? "firm" : undefined,
      folder: inner === undefined ? folder : posix.join(folder ?? "", inner),
      workspace: all ? "*" : optionIn(own, choosers),
    },
  ];
}

const parsed = cachePer<Promise<{ path: string; manifest: Record<string, unknown> }[]>>();

/** Every package.json that parses. One that does not is usually a test's fixture. */
export function manifestsOf(repository: Repository) {
  return parsed(repository, "", async () => {
    const all = repository.paths.named(MANIFEST).map(async (path) => {
      try {
        return [
          { path, manifest: parseManifest(path, (await repository.bytes(path)) ?? Buffer.of()) },
        ];
      } catch {
        return [];
      }
    });
    return (await Promise.all(all)).flat();
  });
}

/** The manifests that the command would read. */
async function definersOf(mention: Mention, repository: Repository): Promise<string[]> {
  const { workspace, folder } = mention;
  const homes = repository.homesOf(mention);
  if (workspace === undefined && folder === undefined) return definersIn(homes, [MANIFEST]);
  if (workspace === undefined) {
    const found = definersIn(homes.filter(repository.paths.isFolder), [MANIFEST]);
    return found.filter((path) => repository.paths.has(path)).slice(0, 1);
  }
  const declared = await workspacesOf(repository.files);
  // A workspace may have its root in a folder, so any package by that name will do next.
  const all = (await manifestsOf(repository)).map(({ path, manifest: { name } }) => ({
    path,
    folder: parentOf(path),
    name: typeof name === "string" ? name : undefined,
  }));
  if (/^\*$|[![<$]/.test(workspace)) return all.map(({ path }) => path);
  const chosen = [declared, all].map((each) => selectWorkspaces(each, workspace));
  const unreadable = declared.filter((each) => each.unreadable);
  return (chosen.find((each) => each.length > 0) ?? unreadable).map(({ path }) => path);
}

/** `pnpm vitest` runs a dependency's program where there is no such script. */
function isProgram(name: string, manifest: Record<string, unknown>): boolean {
  const packages = Object.keys({
    ...fieldsOf(manifest.dependencies),
    ...fieldsOf(manifest.devDependencies),
  });
  const commands = Object.values(fieldsOf(manifest.scripts)).flatMap((each) =>
    String(each).split(/&&|;/),
  );
  return (
    packages.some(
      (each) =>
        [name, `${name}s`, `${name}js`].includes(each.replace(/^@|[/].*|-cli$/g, "")) ||
        (each.endsWith(`/${name}`) && name !== "test"),
    ) || commands.some((command) => command.trim().split(" ")[0] === name)
  );
}

/** The script that has the command which a removed one had, and was not there beside it. */
function successorOf(name: string, old: Record<string, unknown>, scripts: Record<string, unknown>) {
  const [same, rival] = Object.keys(scripts).filter(
    (each) => scripts[each] === old[name] && !(each in old),
  );
  return rival ? undefined : same;
}

/** A script of a package.json: `npm run lint`, `pnpm --filter shop sell`. */
export const packageScript: Kind = {
  noun: "script",
  inCommand: read,

  async judge(mention, repository) {
    const { name, workspace, weight, owner, example } = mention;
    const definers = await definersOf(mention, repository);
    if (await definerOf(name, definers, repository)) return undefined;
    const manifests = await manifestsOf(repository);
    if (workspace !== undefined && definers.length === 0) {
      if (example || manifests.length === 0 || /[<$]|^(my|your|package|pkg|name)/.test(workspace))
        return undefined;
      const suggestion = nearMiss(
        workspace,
        manifests.map(({ manifest }) => String(manifest.name)),
      );
      return {
        certain: true,
        problem: `is run in ${workspace}, which is no package here`,
        suggestion,
      };
    }
    const own = manifests.filter(({ path }) => definers.includes(path) || path === MANIFEST);
    if (owner !== "npm" && own.some(({ manifest }) => isProgram(name, manifest))) return undefined;
    const scriptsOf = (path?: string) =>
      fieldsOf(manifests.find((each) => each.path === path)?.manifest.scripts);
    // Without a `cd`, the reader may be meant to stand in any package that has the script.
    const placed = workspace !== undefined || mention.folder !== undefined;
    const others = placed
      ? []
      : manifests.filter(
          ({ path }) => name in scriptsOf(path) && !/fixture|example|template/.test(path),
        );
    const near = repository.foldersNear(mention).map((folder) => `${folder}/${MANIFEST}`);
    if (!placed && near.some((path) => name in scriptsOf(path))) return undefined;
    const removal = await scriptRemoval(mention, definers, repository);
    if (removal) {
      const old = fieldsOf(parseManifest(removal.path, Buffer.from(removal.text)).scripts);
      const suggestion = successorOf(name, old, scriptsOf(removal.path));
      const certain = removal.fault.certain && others.length === 0;
      const replacement = certain && suggestion ? withScript(mention, suggestion) : undefined;
      return { ...removal.fault, certain, suggestion, replacement };
    }
    const [nearest] = definers.filter((path) => repository.paths.has(path));
    if (!nearest || example || (!placed && manifests.some(({ path }) => name in scriptsOf(path))))
      return undefined;
    const suggestion = nearMiss(name, Object.keys(scriptsOf(nearest)));
    const certain = weight === "firm" || placed || suggestion !== undefined;
    const problem = `is not defined in ${workspace === "*" ? "any package" : nearest}`;
    return { certain, problem, was: nearest, suggestion };
  },

  async propose(mention, repository) {
    const definers = await definersOf(mention, repository);
    return mention.workspace === "*"
      ? NOT_FOUND
      : proposeScript(mention.name, definers, repository);
  },
};
