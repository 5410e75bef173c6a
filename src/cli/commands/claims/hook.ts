import { text as readText } from "node:stream/consumers";
import type { Command } from "commander";
import { type CheckReport, checkClaims } from "#claims/check.ts";
import type { LookOptions } from "#claims/context.ts";
import { ClaimError, messageOf, printable } from "#claims/errors.ts";
import { describeSource } from "#claims/source.ts";
import { fieldsOf } from "#claims/text.ts";
import { printJson } from "../../io/output.ts";
import { running } from "./options.ts";

/** The notice shares the context window with the work, so a large store is cut short. */
const CONTEXT_CHARS = 9000;
const LINE_CHARS = 500;

const HEADINGS = {
  stale:
    "These project rules no longer hold, because their evidence changed. Read the code instead of relying on them:",
  suspect: "These project rules could not be checked just now, and may be out of date:",
};

export function claudeCodeCommand(command: Command): void {
  running(command)
    .description("a SessionStart hook that names the rules which no longer hold")
    .action(claudeCodeHook);
}

function contextFor({ claims }: CheckReport): string {
  const lines: string[] = [];
  let room = CONTEXT_CHARS;
  let left = 0;
  for (const [state, heading] of Object.entries(HEADINGS)) {
    const group = claims.filter((claim) => claim.state === state);
    if (group.length > 0) lines.push(heading);
    for (const { text, source, reason } of group) {
      const place = source ? ` (${describeSource(source)})` : "";
      const line = printable(
        `- ${JSON.stringify(text.slice(0, LINE_CHARS))}${place}: ${reason.slice(0, LINE_CHARS)}`,
      );
      room -= line.length + 1;
      if (room > 0) lines.push(line);
      else left++;
    }
  }
  if (left > 0)
    lines.push(`There are ${left} more. \`stillholds check --no-write\` lists them all.`);
  return lines.join("\n");
}

async function sessionFolder(): Promise<string | undefined> {
  try {
    const { cwd } = fieldsOf(process.stdin.isTTY ? {} : JSON.parse(await readText(process.stdin)));
    if (typeof cwd === "string") return cwd;
  } catch {
    // Run by hand, there is no event to read.
  }
  return process.env.CLAUDE_PROJECT_DIR;
}

/** Always exits 0: only then does what it prints reach the agent. */
async function claudeCodeHook(flags: LookOptions): Promise<void> {
  const options = { ...flags, cwd: await sessionFolder(), includeUncommitted: true, write: false };
  const additionalContext = await checkClaims(options).then(contextFor, (error) =>
    error instanceof ClaimError && error.code === "no_store"
      ? ""
      : `None of this project's rules could be checked: ${printable(messageOf(error))}`,
  );
  if (additionalContext)
    printJson({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } });
}
