import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Argument, type Command } from "commander";
import { EXIT, UsageError } from "../io/errors.ts";

export function demoCommand(command: Command): void {
  command
    .description("Watch Stillholds stop a plan, or notice a rule that no longer holds")
    .addArgument(
      new Argument("[story]", "which one to show")
        .choices(["gate", "proxy", "claims"])
        .default("gate"),
    )
    .option("--keep", "leave the service running with the demo's data")
    .action(demo);
}

async function demo(story: "gate" | "proxy" | "claims", { keep = false }): Promise<void> {
  if (keep && story === "claims")
    throw new UsageError(
      "--keep goes with the gate's and the proxy's demo: claims need no service.",
    );
  const asExpected =
    story === "claims"
      ? await (await import("./claims-story.ts")).demoClaims()
      : await demoService(story, keep);
  if (!asExpected) process.exitCode = EXIT.failed;
}

async function demoService(story: "gate" | "proxy", keep: boolean): Promise<boolean> {
  const { runStories } = await import("./stories.ts");
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "stillholds-demo-")));
  // Also runs on Ctrl-C, which Miniflare turns into an exit.
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return runStories(story, folder, `shk_demo_${randomBytes(16).toString("hex")}`, keep);
}
