import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Stillholds } from "../../dist/index.js";

export const ADMIN_KEY = "admin-key-for-benchmarks";
const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the real `stillholds serve`, with its data and its witness under `folder`. */
export async function startServe(folder, { args = [], env = {}, cli = CLI } = {}) {
  const data = join(folder, "data");
  const child = spawn(process.execPath, [cli, "serve", "--port", "0", "--data", data, ...args], {
    env: { ...process.env, STILLHOLDS_ADMIN_KEY: ADMIN_KEY, XDG_STATE_HOME: folder, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const url = await new Promise((resolve, reject) => {
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const found = /listening on (\S+)/.exec(text)?.[1];
      if (found) resolve(found);
      else process.stdout.write(text);
    });
    void exited.then(() => reject(new Error("serve ended before it listened.")));
  });
  return {
    url,
    data,
    pid: child.pid,
    admin: new Stillholds({ url, key: ADMIN_KEY, timeoutMs: 600_000, retries: 0 }),
    stop: () => (child.kill() ? exited : undefined),
  };
}
