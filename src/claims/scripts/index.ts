import type { Files } from "../files.ts";
import type { Scripts } from "./definitions.ts";
import { isJustfile, justRecipes } from "./just.ts";
import { makeTargets } from "./make.ts";
import { packageScripts } from "./package-json.ts";

export type { Scripts } from "./definitions.ts";
export { JUSTFILES } from "./just.ts";
export { MAKEFILES } from "./make.ts";
export { parseManifest } from "./package-json.ts";
export { selectWorkspaces, type Workspace, workspacesOf } from "./workspaces.ts";

function formatOf(path: string) {
  if (path.endsWith(".json")) return { noun: "script", read: packageScripts };
  if (isJustfile(path)) return { noun: "recipe", read: justRecipes };
  return { noun: "target", read: makeTargets };
}

/** What the format of this file calls a script. */
export const scriptNoun = (path: string): string => formatOf(path).noun;

/** What a package.json, justfile or makefile defines. Includes are read from `files`. */
export const scriptsIn = async (path: string, bytes: Buffer, files?: Files): Promise<Scripts> =>
  formatOf(path).read(path, bytes, files);

/** Whether such a file defines a name. Throws if that cannot be told. */
export async function definesScript(
  path: string,
  bytes: Buffer,
  name: string,
  files?: Files,
): Promise<boolean> {
  const scripts = await scriptsIn(path, bytes, files);
  if (scripts.names.has(name)) return true;
  const doubt = scripts.doubt(name);
  if (doubt)
    throw new Error(`${path} does not spell out the ${scriptNoun(path)} ${name}, but ${doubt}`);
  return false;
}
