import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { build } from "tsdown";
import { plant, plantSwitched } from "./plant.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** These stay where they are installed. One reads its wasm from there, and the other fails in a bundle. */
const INSTALLED = /^(node-sqlite3-wasm|@modelcontextprotocol\/client)$/;

/** A simulated lineage is small. This makes its export several pages, with work between them. */
const SMALL_PAGES = {
  name: "small pages",
  file: "src/core/schemas/backup.ts",
  find: "BACKUP_PAGE_RECORDS = 2000",
  put: "BACKUP_PAGE_RECORDS = 12",
};

/**
 * Copies the product and the simulator into one temporary file, with these bugs planted but off,
 * and hands `use` a function that runs seeds from that copy on a thread.
 */
export async function withSimulator(bugs, use) {
  const outDir = mkdtempSync(join(tmpdir(), "stillholds-simulator-"));
  const placeOf = (id) => pathToFileURL(createRequire(import.meta.url).resolve(id)).href;
  const plugin = {
    name: "simulator",
    resolveId: {
      filter: { id: INSTALLED },
      handler: (id) => ({ id: placeOf(id), external: true }),
    },
    transform(text, id) {
      const isHere = ({ file }) => join(id) === join(ROOT, file);
      const here = bugs.filter(isHere);
      if (isHere(SMALL_PAGES)) return plant(text, SMALL_PAGES);
      return here.length > 0 ? plantSwitched(text, here) : null;
    },
  };
  try {
    await build({
      config: false,
      cwd: ROOT,
      entry: { thread: "test/simulator/thread.ts" },
      outDir,
      platform: "node",
      fixedExtension: true,
      tsconfig: "tsconfig.base.json",
      dts: false,
      clean: false,
      logLevel: "error",
      deps: { alwaysBundle: (id) => !INSTALLED.test(id), onlyBundle: false },
      plugins: [plugin],
      // A module that is loaded later would arrive in real time, which no seed can replay.
      outputOptions: { codeSplitting: false },
    });
    return await use((seeds, onResult) => runThread(join(outDir, "thread.mjs"), seeds, onResult));
  } finally {
    rmSync(outDir, { recursive: true, force: true });
  }
}

function runThread(file, seeds, onResult) {
  return new Promise((resolve, reject) => {
    // Most of what a run allocates is soon garbage, so room for young objects saves time.
    const resourceLimits = { maxYoungGenerationSizeMb: 96 };
    new Worker(file, { workerData: { ...seeds, root: ROOT }, resourceLimits })
      .on("message", onResult)
      .on("error", reject)
      .on("exit", resolve);
  });
}
