import { posix } from "node:path";
import * as z from "zod/mini";
import type { Files } from "../files.ts";
import {
  definesScript,
  JUSTFILES,
  MAKEFILES,
  scriptNoun,
  selectWorkspaces,
  workspacesOf,
} from "../scripts/index.ts";
import { fail, pass, unknown, type Verdict } from "../verdict.ts";
import { type Definition, pinOf, some } from "./definition.ts";
import { onePath, origin, words } from "./fields.ts";
import { EVIDENCE, eachNamed, eachPath, type Flag } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("script_exists"),
  name: words(),
  /** A package.json, makefile or justfile. Pinning looks at the root if none is given. */
  path: z.optional(onePath),
  /** A package's name or folder, in the workspace whose root package.json is `path`. */
  workspace: z.optional(words()),
  pin: z.optional(z.strictObject(origin)),
});

const SCRIPT: Flag = {
  usage: "--script <name>",
  help: "the script, make target or just recipe, for script_exists",
};
const WORKSPACE: Flag = {
  usage: "--workspace <package>",
  help: "the npm, pnpm or Yarn workspace that has the script",
};

/** The package is looked up on every check, so it may move to another folder. */
async function checkWorkspace(
  files: Files,
  { name, path, workspace }: { name: string; path: string; workspace: string },
): Promise<Verdict> {
  const all = await workspacesOf(files, posix.dirname(path));
  const paths = selectWorkspaces(all, workspace).map((each) => each.path);
  for (const each of paths) {
    const file = await files.read(each);
    if (file && (await definesScript(each, file.bytes, name))) return pass();
  }
  if (paths.length > 0) return fail(`the script ${name} is not in ${some(paths)}`, paths);
  const unreadable = all.find((each) => each.unreadable);
  if (unreadable) return unknown(`${unreadable.path} is not valid JSON`);
  return fail(`no package of the workspace is called ${workspace}`, [path]);
}

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { script_exists: "a package script, make target or just recipe is still defined" },
  unknownWhen: "the file does not parse, or the name could come from what cannot be read",
  follows: "files",
  typed: {
    flags: [SCRIPT, EVIDENCE, WORKSPACE],
    needs: "--script NAME",
    build(given) {
      const [name, workspace] = [given.text(SCRIPT), given.text(WORKSPACE)];
      const places = name ? eachPath.build(given) : eachNamed("name", given);
      const fields = { ...(name && { name }), ...(workspace !== undefined && { workspace }) };
      return name && places.length === 0
        ? [fields]
        : places.map((each) => ({ ...each, ...fields }));
    },
  },
  describe: ({ name, path, workspace }) => `${name} in ${workspace ?? path}`,

  async pin(predicate, context) {
    const files = await context.files();
    const { name, workspace } = predicate;
    if (workspace !== undefined) {
      const { path = "package.json" } = predicate;
      const { result, reason } = await checkWorkspace(files, { name, path, workspace });
      if (result !== "PASS") throw new Error(reason);
      return { ...predicate, path, pin: files.origin(files.tree.entries.length > 0) };
    }
    const atRoot = ["package.json", ...MAKEFILES, ...JUSTFILES];
    let trouble: unknown;
    for (const path of predicate.path ? [predicate.path] : atRoot) {
      const file = await files.read(path);
      try {
        if (file && (await definesScript(path, file.bytes, name, files))) {
          return { ...predicate, path, pin: file.origin };
        }
      } catch (error) {
        trouble ??= error;
      }
    }
    const place = predicate.path ?? "the package.json, makefile or justfile at the root";
    throw trouble ?? new Error(`${name} is not defined in ${place}`);
  },

  async check(predicate, context) {
    const { name, path = "package.json", workspace } = predicate;
    const pin = pinOf(predicate);
    const files = await context.files();
    if (workspace !== undefined) {
      if (!pin.untracked) files.tree.assertListed();
      return checkWorkspace(files, { name, path, workspace });
    }
    const file = await files.read(path, pin);
    if (!file) return fail(`${path} no longer exists`, [path]);
    if (await definesScript(path, file.bytes, name, files)) return pass();
    return fail(`${path} no longer defines the ${scriptNoun(path)} ${name}`, [path]);
  },
};
