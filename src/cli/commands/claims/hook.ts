import { text as readText } from "node:stream/consumers";
import type { Command } from "commander";
import { checkClaims } from "#claims/check.ts";
import type { LookOptions } from "#claims/context.ts";
import { ClaimError, messageOf, printable } from "#claims/errors.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { findRoot, gitFolder } from "#claims/git/locate.ts";
import { locate, readSentences } from "#claims/rules/place.ts";
import { checkRules, type RulesReport } from "#claims/rules/vanished.ts";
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
  dead: "These names in the project's rules are out of date. The rules around them may still apply:",
};

type Section = { heading: string; lines: string[] };

export function claudeCodeCommand(command: Command): void {
  running(command)
    .description("a SessionStart hook that names the rules which no longer hold")
    .action(claudeCodeHook);
}

/** A rule as the agent sees it today: its sentence may have been reworded, or deleted. */
function currentText({ text, source }: ClaimReport, root: string): string | undefined {
  if (!source?.path || !source.quote) return text;
  const { found, exact } = locate(readSentences(root, source.path), { text, source });
  return exact ? text : found[0]?.text;
}

/** A rule whose reference has moved still stands, and the list of names says where it went. */
const hasMoved = ({ text, source, reason }: ClaimReport, { vanished }: RulesReport): boolean =>
  vanished.some(
    (each) =>
      each.suggestion &&
      each.path === source?.path &&
      each.text === text &&
      reason.includes(each.name.replace(/\/$/, "")),
  );

function claimSections(claims: ClaimReport[], root: string): Section[] {
  return (["stale", "suspect"] as const).map((state) => ({
    heading: HEADINGS[state],
    lines: claims
      .filter((claim) => claim.state === state)
      .flatMap((claim) => {
        const text = currentText(claim, root)?.slice(0, LINE_CHARS);
        const place = claim.source ? ` (${describeSource(claim.source)})` : "";
        return text ? `${JSON.stringify(text)}${place}: ${claim.reason.slice(0, LINE_CHARS)}` : [];
      }),
  }));
}

function nameSection({ vanished, unchecked }: RulesReport): Section {
  const lines = [
    ...vanished.map(({ path, line, message }) => `${path}:${line}: ${message}`),
    ...unchecked.map(
      ({ path, line, name, reason }) => `${path}:${line}: ${name} could not be checked: ${reason}`,
    ),
  ];
  return { heading: HEADINGS.dead, lines: lines.map((line) => line.slice(0, LINE_CHARS)) };
}

function contextFor(sections: Section[]): string {
  const shown: string[] = [];
  let room = CONTEXT_CHARS;
  let left = 0;
  for (const { heading, lines } of sections.filter((section) => section.lines.length > 0)) {
    shown.push(heading);
    for (const line of lines.map((each) => printable(`- ${each}`))) {
      room -= line.length + 1;
      if (room > 0) shown.push(line);
      else left++;
    }
  }
  const commands = "`stillholds check --no-write` and `stillholds scan-rules --check`";
  if (left > 0) shown.push(`There are ${left} more. ${commands} list them all.`);
  return shown.join("\n");
}

async function sectionsFor(options: LookOptions): Promise<Section[]> {
  const root = findRoot(options.cwd ?? process.cwd());
  const failure =
    (what: string) =>
    (error: unknown): Section[] => [
      { heading: `None of ${what} could be checked:`, lines: [messageOf(error)] },
    ];
  const rules = gitFolder(root) ? checkRules(options) : undefined;
  const claims = checkClaims({ ...options, write: false }).then(
    async (report) => {
      const found = await rules?.catch(() => undefined);
      const broken = report.claims.filter((claim) => !(found && hasMoved(claim, found)));
      return claimSections(broken, root);
    },
    (error) =>
      error instanceof ClaimError && error.code === "no_store"
        ? []
        : failure("this project's rules")(error),
  );
  const names = rules?.then(
    (report) => [nameSection(report)],
    failure("the names in this project's rules"),
  );
  return (await Promise.all([claims, names ?? []])).flat();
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
  const options = { ...flags, cwd: await sessionFolder(), includeUncommitted: true };
  const additionalContext = await sectionsFor(options).then(
    contextFor,
    (error) => `None of this project's rules could be checked: ${printable(messageOf(error))}`,
  );
  if (additionalContext)
    printJson({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } });
}
