import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import type { OpenLink } from "./link.ts";
import { streamLink } from "./streams.ts";

/** How long a server has to end by itself, and then again after SIGTERM. */
const GRACE_MS = 700;
const HAS_GROUPS = process.platform !== "win32";

/**
 * When its input closes, this shell ends the server's process group. The input also closes if the
 * proxy is killed outright, and the group takes in what a launcher such as `npx` has started.
 */
const REAPER = 'read -r word; kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"';

/** A server that the proxy starts. It gets none of the `STILLHOLDS_` variables. */
export function commandLink(command: string, args: string[]): OpenLink {
  return (events) => {
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^STILLHOLDS_/i.test(name)),
    );
    const child = spawn(command, args, {
      env,
      stdio: ["pipe", "pipe", "inherit"],
      detached: HAS_GROUPS,
    });
    const { pid, stdin, stdout } = child;
    if (!stdin || !stdout) throw new Error(`${command} could not be given pipes.`);
    const reaper =
      HAS_GROUPS && pid !== undefined
        ? spawn("/bin/sh", ["-c", REAPER, String(pid)], {
            env,
            stdio: ["pipe", "ignore", "ignore"],
            detached: true,
          })
        : undefined;
    const ended = once(child, "exit").then(
      ([code, signal]) => (signal ? `was ended by ${signal}` : `exited with code ${code}`),
      (error: Error) => `could not be started: ${error.message}`,
    );
    // The pipe closes a moment before or after the process ends. The exit says more.
    const link = streamLink(stdout, stdin, {
      ...events,
      closed: (why) => void Promise.race([ended, sleep(100, why)]).then(events.closed),
    });
    void ended.then((why) => sleep(100, why)).then(events.closed);

    const signal = (name: NodeJS.Signals) => {
      if (pid === undefined) return;
      try {
        if (HAS_GROUPS) process.kill(-pid, name);
        else spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
      } catch {
        // Nothing of the group is left.
      }
    };
    return {
      send: link.send,
      async close() {
        stdin.end();
        for (const name of ["SIGTERM", "SIGKILL"] as const) {
          await Promise.race([ended, sleep(GRACE_MS, undefined, { ref: false })]);
          signal(name);
        }
        reaper?.kill("SIGKILL");
        await link.close();
      },
    };
  };
}
