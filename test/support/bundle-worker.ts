import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "tsdown";
import { root } from "./cli.ts";

/** A file of the repository with all that it imports, as one module for Miniflare. */
export async function bundleWorker(entry) {
  const outDir = mkdtempSync(join(tmpdir(), "stillholds-worker-"));
  await build({
    config: false,
    entry: { worker: join(root, entry) },
    outDir,
    platform: "neutral",
    dts: false,
    outputOptions: { codeSplitting: false },
    logLevel: "error",
    deps: { alwaysBundle: () => true, neverBundle: [/^cloudflare:/], onlyBundle: false },
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
  });
  const contents = readFileSync(join(outDir, "worker.js"), "utf8");
  rmSync(outDir, { recursive: true });
  return { type: "ESModule", path: "worker.js", contents };
}
