import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Keeps Cloudflare's tools from calling home, and puts the project's own programs on the path. */
export const toolEnv = {
  ...process.env,
  PATH: `${join(root, "node_modules", ".bin")}${delimiter}${process.env.PATH}`,
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

/** Runs a program at the project's root, and ends this process with its exit code if it fails. */
export function run(program, args, options = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    cwd: root,
    env: toolEnv,
    stdio: "inherit",
    // npm's programs are .cmd files on Windows, which only a shell starts.
    shell: process.platform === "win32",
    ...options,
  });
  if (status === 0) return `${stdout ?? ""}${stderr ?? ""}`;
  console.error(error?.message ?? `${stdout ?? ""}${stderr ?? ""}`);
  process.exit(status ?? 1);
}
