import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { Stillholds } from "#client/index.ts";
import { cliPath } from "./cli.ts";

export const ADMIN_KEY = "admin-key-for-tests";
/** Keeps the witnesses of test folders out of the user's own state directory. */
const STATE_HOME = join(tmpdir(), "stillholds-test-state");

/** Runs `stillholds serve` and waits until it listens. Without `data` it gets a folder that `stop` removes. */
export async function startService({
  args = [],
  env = {},
  data = undefined,
  port = 0,
  cli = cliPath,
} = {}) {
  const folder = data ?? mkdtempSync(join(tmpdir(), "stillholds-test-"));
  const child = spawn(
    process.execPath,
    [cli, "serve", "--port", String(port), "--data", folder, ...args],
    {
      env: { ...process.env, STILLHOLDS_ADMIN_KEY: ADMIN_KEY, XDG_STATE_HOME: STATE_HOME, ...env },
    },
  );
  const exited = once(child, "exit");
  let output = "";
  const url = await new Promise((resolve, reject) => {
    let found;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
        found ??= /listening on (\S+)\n/.exec(output)?.[1];
        if (found) resolve(found);
      });
    }
    child.once("close", () => reject(new Error(`serve ended early:\n${output}`)));
  });
  const stillholds = new Stillholds({ url, key: ADMIN_KEY, timeoutMs: 60_000 });
  return {
    url,
    data: folder,
    child,
    exited,
    /** A client with the admin key. */
    stillholds,
    /** For a command line that should talk to this service. */
    env: { STILLHOLDS_URL: url, STILLHOLDS_KEY: ADMIN_KEY },
    /** All that the service has logged. */
    output: () => output,
    /** A lineage that no other test uses. */
    freshLineage: () => stillholds.lineage(`test-${randomUUID()}`),
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      const [code] = await exited;
      if (!data) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      return code;
    },
  };
}

/** One service for a whole test file. The object is filled in before the first test. */
export function sharedService(options) {
  const service = {};
  beforeAll(async () => {
    Object.assign(service, await startService(options));
  });
  afterAll(() => service.stop?.());
  return service;
}
