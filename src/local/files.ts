import type { ObjectKind } from "#platform/rpc.ts";
import type { LocalEnv, Place } from "./env.ts";

const OBJECT_FILE = /^([0-9a-f]{64})\.sqlite$/;

/** Asks workerd's service for a folder. Undefined if there is no such file. */
async function ask(env: LocalEnv, kind: ObjectKind, method: string, file: string) {
  const folder = kind === "lineage" ? env.LINEAGE_FILES : env.SOURCE_FILES;
  const response = await folder.fetch(`http://files/${file}`, { method });
  if (response.ok) return response;
  await response.body?.cancel();
  if (response.status === 404) return undefined;
  throw new Error(`The data folder answered ${response.status} to ${method} ${file}.`);
}

export async function hasFile(env: LocalEnv, kind: ObjectKind, file: string): Promise<boolean> {
  return (await ask(env, kind, "HEAD", file)) !== undefined;
}

export async function removeFile(env: LocalEnv, kind: ObjectKind, file: string): Promise<void> {
  await ask(env, kind, "DELETE", file);
}

/** workerd makes this file before an object runs its first line, so one without it holds nothing. */
export const storeOf = ({ id }: Place): string => `${id}.sqlite`;

/** The ids of all the objects of a kind. */
export async function storedIds(env: LocalEnv, kind: ObjectKind): Promise<string[]> {
  const listing = await (await ask(env, kind, "GET", ""))?.json<{ name: string }[]>();
  return (listing ?? []).flatMap(({ name }) => OBJECT_FILE.exec(name)?.[1] ?? []);
}
