import { spawn } from "node:child_process";
import { constants } from "node:os";
import { errnoOf } from "#claims/errors.ts";

export interface Ending {
  /** `interrupted`: a signal ended it, or reached it before it exited. */
  how: "exited" | "interrupted" | "never_started";
  /** As a shell would give it. */
  exitCode: number;
  note: string;
}

export const FORWARDED = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const;
/** A terminal sends these to the command too, and many commands take a second one as "stop at once". */
const FROM_TERMINAL: string[] = ["SIGINT", "SIGQUIT"];
const EXIT_NOT_FOUND = 127;
export const EXIT_CANNOT_RUN = 126;
const EXIT_SIGNALLED = 128;

/** Runs a program with no shell, and waits for its end whatever signals come. */
export async function runCommand(
  [program = "", ...args]: string[],
  { env, keepStdoutClean }: { env: Record<string, string>; keepStdoutClean: boolean },
): Promise<Ending> {
  let interrupted = false;
  let kill = (_signal: NodeJS.Signals) => false;
  const forward = (signal: NodeJS.Signals) => {
    interrupted = true;
    if (!(process.stdin.isTTY && FROM_TERMINAL.includes(signal))) kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  try {
    const [code, signal] = await new Promise<[number | null, NodeJS.Signals | null]>(
      (resolve, reject) => {
        const child = spawn(program, args, {
          env: { ...process.env, ...env },
          stdio: ["inherit", keepStdoutClean ? process.stderr : "inherit", "inherit"],
        });
        kill = (name) => child.kill(name);
        // Once it has a process id, an error is only about a signal that could not be sent.
        child.on("error", (error) => child.pid === undefined && reject(error));
        child.on("exit", (...ending) => resolve(ending));
      },
    );
    const exitCode = code ?? EXIT_SIGNALLED + (signal ? constants.signals[signal] : 0);
    return {
      how: interrupted || exitCode > EXIT_SIGNALLED ? "interrupted" : "exited",
      exitCode,
      note: signal ? `The command was ended by ${signal}.` : `The command exited with ${code}.`,
    };
  } catch (error) {
    const errno = errnoOf(error);
    return {
      how: "never_started",
      exitCode: errno === "ENOENT" ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
      note: `The command could not be started (${errno}).`,
    };
  } finally {
    for (const signal of FORWARDED) process.off(signal, forward);
  }
}
