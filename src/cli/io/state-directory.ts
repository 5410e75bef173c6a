import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Where the command line keeps what belongs to the user and to no project. It may not exist yet. */
export function stateDirectory(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const given = XDG_STATE_HOME || (process.platform === "win32" ? LOCALAPPDATA : undefined);
  return join(
    given && isAbsolute(given) ? given : join(homedir(), ".local", "state"),
    "stillholds",
  );
}
