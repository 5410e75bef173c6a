import { execFile } from "node:child_process";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { messageOf } from "../errors.ts";
import { neutralEnvironment } from "../git/locate.ts";
import { fail, pass, unknown } from "../verdict.ts";
import type { Definition } from "./definition.ts";
import { timeoutMs } from "./fields.ts";
import { type Flag, TIMEOUT } from "./flags.ts";

export const schema = z.strictObject({
  type: z.literal("command_exit_code"),
  command: z
    .array(z.string().check(z.maxLength(CLAIM_LIMITS.textChars)))
    .check(z.refine(([program]) => Boolean(program), "must start with a program")),
  exitCode: z.optional(z.int().check(z.minimum(0), z.maximum(255))),
  timeoutMs: z.optional(timeoutMs),
});

const HAS_GROUPS = process.platform !== "win32";

function endWithChildren(pid: number): void {
  if (HAS_GROUPS) process.kill(-pid, "SIGKILL");
  // Windows looks for a program in its working folder first, so that is not the repository.
  else
    execFile(
      "taskkill",
      ["/pid", String(pid), "/t", "/f"],
      { cwd: dirname(process.execPath) },
      () => {},
    );
}

async function exitCodeOf(
  [program = "", ...args]: string[],
  cwd: string,
  ms: number,
): Promise<number> {
  // On Windows `npm` is a batch file, which only cmd.exe can start. This quotes the arguments for it.
  const { default: spawn } = await import("cross-spawn");
  return new Promise((resolve, reject) => {
    const env = neutralEnvironment();
    // Its own process group lets a timeout end its children too.
    const child = spawn(program, args, { cwd, env, stdio: "ignore", detached: HAS_GROUPS });
    const timer = setTimeout(() => {
      reject(new Error(`${program} did not finish within ${ms} ms`));
      try {
        if (child.pid) endWithChildren(child.pid);
      } catch {
        // It ended by itself in the meantime.
      }
    }, ms);
    child.on("error", (error) => {
      clearTimeout(timer);
      reject(new Error(`${program} could not be run (${messageOf(error)})`));
    });
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (code === null) reject(new Error(`${program} was ended by ${signal}`));
      else resolve(code);
    });
  });
}

const EXIT_CODE: Flag = {
  usage: "--exit-code <n>",
  help: "the status that the command must give (default: 0)",
  takes: "number",
};

export const definition: Definition<z.infer<typeof schema>> = {
  holdsWhile: { command_exit_code: "a command exits as expected" },
  unknownWhen: "commands are off (the default), or it cannot start, times out or is killed",
  follows: "opaque",
  permission: "allowCommands",
  typed: {
    flags: [EXIT_CODE, TIMEOUT],
    needs: "the command after --",
    takesCommand: true,
    build: ({ command, number }) =>
      command.length > 0
        ? [{ command, exitCode: number(EXIT_CODE), timeoutMs: number(TIMEOUT) }]
        : [],
  },
  describe: ({ command }) => command.join(" "),

  async check({ command, exitCode = 0, timeoutMs = CLAIM_LIMITS.defaultTimeoutMs }, context) {
    if (!context.options.allowCommands) {
      return unknown(`commands are off: to run "${command.join(" ")}", use --allow-commands`);
    }
    const code = await context.throttle(() => exitCodeOf(command, context.root, timeoutMs));
    return code === exitCode
      ? pass()
      : fail(`"${command.join(" ")}" exited with ${code}, not ${exitCode}`);
  },
};
