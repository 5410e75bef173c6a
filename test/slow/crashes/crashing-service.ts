import { execFileSync } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { ADMIN_KEY, startService } from "#test/support/service.ts";

const MOST_TRIES = 200;
const RETRY_MS = 20;

/** The id of the workerd process that a `serve` has started. */
export function workerdOf({ pid }) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,comm="], { encoding: "utf8" });
  const [id] = rows
    .split("\n")
    .map((row) => row.trim().split(/\s+/))
    .find((row) => Number(row[1]) === pid && row.at(-1).endsWith("workerd"));
  return Number(id);
}

/** `stillholds serve` on one data folder, with a client that carries on across its deaths. */
export async function crashingService(data) {
  async function start() {
    const service = await startService({ data, args: ["--allow-private-urls"] });
    return { service, workerd: workerdOf(service.child), answers: 0, cut: 0, killed: false };
  }
  const lives = [await start()];
  let current = Promise.resolve(lives[0]);
  let onAnswer = () => {};

  /** Sends a request until it is answered, the same each time, as a careful client does. */
  async function send(method, path, body = undefined, headers = {}) {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const life = await current;
      if (life.killed) continue;
      let answer;
      try {
        const response = await fetch(life.service.url + path, {
          method,
          headers: { authorization: `Bearer ${ADMIN_KEY}`, ...headers },
          body: body && JSON.stringify(body),
        });
        answer = { status: response.status, body: await response.json() };
      } catch {
        if (life.killed) life.cut++;
        continue;
      }
      life.answers++;
      onAnswer();
      if (answer.status === 500) throw new Error(`${path} failed:\n${life.service.output()}`);
      // These say "not now", and a source that is slow to answer may cause either.
      const code = (answer.body.result?.structuredContent ?? answer.body).code;
      if (answer.status !== 503 && code !== "dependency_unverified") return answer;
      await pause(RETRY_MS);
    }
    throw new Error(`${method} ${path} was never answered.`);
  }

  return {
    lives,
    send,
    /** Sends SIGKILL to `serve` or to `workerd` once it has given so many answers, and starts again. */
    killAfter: (answers, victim) =>
      new Promise((resolve) => {
        const life = lives.at(-1);
        onAnswer = () => {
          if (life.killed || life.answers < answers) return;
          life.killed = true;
          process.kill(victim === "workerd" ? life.workerd : life.service.child.pid, "SIGKILL");
          current = life.service.exited.then(start).then((next) => {
            lives.push(next);
            return next;
          });
          resolve(current);
        };
      }),
    async stop() {
      onAnswer = () => {};
      await (await current).service.stop();
    },
  };
}
