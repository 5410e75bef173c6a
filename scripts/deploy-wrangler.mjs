import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { root, toolEnv } from "./run.mjs";

/** A failure that the person deploying can mend. */
export class DeployError extends Error {}

const WRANGLER = join(root, "node_modules", "wrangler", "bin", "wrangler.js");

/**
 * Runs the project's own wrangler with no terminal on its input, so that it asks nothing: a declined
 * migration would end in success. Resolves to what it printed, unless that is `shown`.
 */
export async function wrangler(args, { shown = false } = {}) {
  const output = shown ? "inherit" : "pipe";
  const child = spawn(process.execPath, [WRANGLER, ...args], {
    cwd: root,
    env: toolEnv,
    stdio: ["ignore", output, output],
  });
  const said = { stdout: "", stderr: "" };
  for (const name of Object.keys(said)) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      said[name] += text;
    });
  }
  const [code] = await once(child, "close");
  if (code === 0) return said.stdout;
  const command = args.slice(0, args.indexOf("--config")).join(" ");
  throw new DeployError(
    `wrangler ${command} failed. Mend the cause and run this again.\n${said.stderr}`.trim(),
  );
}

/** For a command that prints a JSON array, perhaps after a notice. */
export async function wranglerList(args) {
  const text = await wrangler(args);
  return JSON.parse(text.slice(text.search(/^\[/m)));
}
