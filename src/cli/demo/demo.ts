import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXIT } from "../errors.ts";

export async function demo(story: "gate" | "claims", { keep = false }): Promise<void> {
  const asExpected = story === "claims" ? false : await demoGate(keep);
  if (!asExpected) process.exitCode = EXIT.failed;
}

async function demoGate(keep: boolean): Promise<boolean> {
  const { runStories } = await import("./stories.ts");
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "stillholds-demo-")));
  // Also runs on Ctrl-C, which Miniflare turns into an exit.
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return runStories(folder, `shk_demo_${randomBytes(16).toString("hex")}`, keep);
}
