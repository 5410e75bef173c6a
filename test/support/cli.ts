import { spawn } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cliPath = join(root, "dist/cli.js");

/** Runs a program to its end, with no shell. Resolves to `{ code, stdout, stderr }`. */
export function run(program, args, { cwd = root, env = {}, input = "" } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
    const result = { code: null, stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        result[name] += text;
      });
    }
    child.on("error", reject).on("close", (code) => resolve({ ...result, code }));
    // A program may exit without reading its input.
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Runs the built command line. */
export const cli = (args, options) => run(process.execPath, [cliPath, ...args], options);

/** A folder that is removed when the current test ends. */
export function tempFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "stillholds-test-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
