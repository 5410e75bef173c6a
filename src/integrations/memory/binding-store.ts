import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, readRegular } from "#claims/disk.ts";
import { writeAtomically } from "#claims/store/write-file.ts";
import { decodeText } from "#shared/text.ts";

/** Text by key. A `Map` is one, and a table or Redis takes three short functions. */
export interface BindingStore {
  get(key: string): string | null | undefined | Promise<string | null | undefined>;
  set(key: string, text: string): unknown;
  delete(key: string): unknown;
}

/**
 * Keeps each binding in a file of its own, so that writers never meet and branches merge.
 *
 * @example new MemoryFilter(provider, { store: folderStore("/var/lib/agent/bindings") })
 */
export function folderStore(folder: string): BindingStore {
  const pathOf = (key: string) => join(folder, `${key}.json`);
  return {
    get: (key) => ifPresent(() => decodeText(readRegular(pathOf(key)))),
    set(key, text) {
      mkdirSync(dirname(pathOf(key)), { recursive: true });
      writeAtomically([[pathOf(key), text]]);
    },
    delete: (key) => rmSync(pathOf(key), { force: true }),
  };
}
