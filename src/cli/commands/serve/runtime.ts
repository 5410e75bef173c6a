import { ChildProcess, spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import type { Miniflare, MiniflareOptions } from "miniflare";

const NOT_INSTALLED =
  "The local service needs miniflare and workerd, which are optional dependencies and could not be loaded. " +
  "Run `npm install --include=optional` in this project, or add that flag to the command that installed stillholds.";

export interface Runtime {
  miniflare: Miniflare;
  /** Resolves if workerd ends without being asked to. */
  died: Promise<void>;
  stop(): Promise<void>;
}

/** Starts workerd through Miniflare, and sees to it that neither outlives the other. */
export async function startRuntime(options: MiniflareOptions): Promise<Runtime> {
  // It is an optional dependency, since workerd is most of an install and only this needs it.
  const { Miniflare } = await import("miniflare").catch((cause: unknown) => {
    throw new Error(NOT_INSTALLED, { cause });
  });
  // Miniflare does not show its child, but Node announces each one.
  const children: ChildProcess[] = [];
  const note = (message: unknown) => {
    if (
      message instanceof Object &&
      "process" in message &&
      message.process instanceof ChildProcess
    )
      children.push(message.process);
  };
  subscribe("child_process", note);
  const miniflare = new Miniflare(options);
  try {
    await miniflare.ready;
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    throw error;
  } finally {
    unsubscribe("child_process", note);
  }
  const workerd = children.find((child) => child.spawnargs.includes("serve"));
  if (!workerd) throw new Error("Miniflare started no workerd process.");
  const watchdog = watch(workerd);
  let stopping = false;
  return {
    miniflare,
    died: new Promise((resolve) => workerd.once("exit", () => stopping || resolve())),
    async stop() {
      stopping = true;
      await miniflare.dispose();
      await watchdog;
    },
  };
}

/**
 * If this process is killed outright, its end of a pipe closes and a shell ends workerd, which would
 * otherwise keep the port and the data. Windows ends children with their parent by itself.
 */
async function watch(workerd: ChildProcess): Promise<void> {
  if (process.platform === "win32") return;
  const script = 'trap "" INT TERM HUP; read -r word || kill -9 "$0"';
  const shell = spawn("/bin/sh", ["-c", script, String(workerd.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.stdin.on("error", () => {});
  const dismiss = () => shell.stdin.end("done\n");
  workerd.once("exit", dismiss);
  await once(shell, "exit").catch(() => {});
}
