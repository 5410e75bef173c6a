import { type Command, InvalidArgumentError, Option } from "commander";
import { CLAIM_STATES } from "#claims/state.ts";
import { parseDuration } from "../../io/duration.ts";

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

/** A second value would silently replace the first, and the claim would watch less than it says. */
function single(value: string, earlier?: string): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError("Give it once. For further conditions, use --predicate.");
}

function number(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a number, with a point for decimals.");
}

const format = (...choices: string[]) =>
  new Option("--format <format>", "how to print the result").choices(choices).default(choices[0]);

function looking(command: Command): Command {
  return command
    .option("--include-uncommitted", "look at the index and the work tree instead of HEAD")
    .option("--offline", "never touch the network: what needs it is suspect")
    .option("--workers <n>", "URLs, commands and queries in progress at once (default: 8)", number);
}

function running(command: Command): Command {
  return looking(command)
    .option("--allow-commands", "run the commands that claims name")
    .option("--allow-sql", "run the queries that claims name");
}

function authoring(command: Command): Command {
  command
    .option("--while <predicate>", "what must hold (default: git_paths_unchanged)", single)
    .option("--evidence <path>", "a path, a quoted glob, or PATH#NAME (repeatable)", repeated)
    .option("--package <name>", "the package, for dependency_version (repeatable)", repeated)
    .option("--lockfile <path>", "the lockfile, if several list the package", single)
    .option("--url <url>", "the page, for url_* (repeatable)", repeated)
    .option("--selector <css>", "the part of an HTML page, for url_content", single)
    .option("--pointer <pointer>", "the part of a JSON or YAML page, for url_content", single)
    .option("--commit <commit>", "the commit, for git_commit_reachable", single)
    .option("--ref <ref>", "the branch or tag that must contain it (default: HEAD)", single)
    .option("--script <name>", "the script or make target, for script_exists", single)
    .option("--claim <id>", "the id that a replacement will have, for superseded_by", single)
    .option("--exit-code <n>", "the status that the command must give (default: 0)", number)
    .option("--query <sql>", "the query, for sql_result", single)
    .option("--connection <name>", "connect to STILLHOLDS_SQL_URL_<NAME>", single)
    .option("--timeout <duration>", "for a command or a query (default: 30s)", parseDuration)
    .option("--expires <when>", "also go stale at a date or a time, or after 30d", single)
    .option("--predicate <json>", "a further predicate, as JSON (repeatable)", repeated)
    .option("--depends-on <id>", "a claim that this one rests on (repeatable)", repeated)
    .option("--source <place>", "where the sentence is, such as CLAUDE.md:8")
    .option("--confidence <n>", "how sure you are, from 0 to 1", number)
    .option("--json", "print JSON");
  return running(command);
}

export function addClaimsCommands(program: Command): void {
  const command = (usage: string, description: string) =>
    program.command(usage).description(description).helpGroup("Claims:");

  command("init", "make the claim store, .stillholds/, at the repository's root").action(async () =>
    (await import("./init.ts")).init(),
  );
  authoring(command("add <text> [command...]", "store a claim and pin its evidence")).action(
    async (text, words, flags) => (await import("./add.ts")).add(text, words, flags),
  );
  looking(command("import <file>", "add claims from JSON Lines (- is standard input)"))
    .option("--allow-sql", "run the queries that have no pin yet")
    .option("--json", "print JSON")
    .action(async (file, flags) => (await import("./import.ts")).importFile(file, flags));
  running(command("check", "check every claim, and exit 1 if one is stale"))
    .option("--strict", "exit 1 for suspect claims too")
    .option("--no-write", "do not record stale claims in the store")
    .option("--base <ref>", "fail only on claims that the changes since this ref broke")
    .option("--json", "the same as --format json")
    .addOption(format("text", "json", "github", "sarif"))
    .action(async (flags) => (await import("./check.ts")).check(flags));
  command("list", "list the claims as last recorded")
    .addOption(new Option("--state <state>", "only those in this state").choices(CLAIM_STATES))
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./list.ts")).list(flags));
  command("show <id>", "show one claim with its evidence")
    .option("--json", "print JSON")
    .action(async (id, flags) => (await import("./show.ts")).show(id, flags));
  authoring(command("revalidate <id> [command...]", "say that a claim is true, and pin it anew"))
    .option("--text <text>", "reword the claim")
    .action(async (id, words, flags) =>
      (await import("./revalidate.ts")).revalidate(id, words, flags),
    );
  command("invalidate <id>", "retire a claim that is no longer true")
    .option("--reason <text>", "why")
    .option("--json", "print JSON")
    .action(async (id, flags) => (await import("./retire.ts")).invalidate(id, flags));
  command("supersede <old> <new>", "retire a claim in favour of another")
    .option("--json", "print JSON")
    .action(async (old, next, flags) => (await import("./retire.ts")).supersede(old, next, flags));
  command("predicates", "list what a claim can rest on")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./predicates.ts")).predicates(flags));
  looking(command("scan-rules [file]", "propose claims for what CLAUDE.md and its kin name"))
    .option("--accept [numbers]", "store all the proposals, or some, such as 1,4-6")
    .addOption(
      new Option("--check", "report names that no longer exist; needs no store").conflicts(
        "accept",
      ),
    )
    .option("--json", "the same as --format json")
    .addOption(format("text", "json", "github", "sarif"))
    .action(async (file, flags) => (await import("./scan-rules.ts")).scan(file, flags));
  running(command("export", "print stale claims as CXS interventions, or all as JSON Lines"))
    .addOption(format("jsonl", "cxs"))
    .option("--out <file>", "write to this file")
    .action(async (flags) => (await import("./export.ts")).exportStore(flags));
  running(command("sync", "check the claims and publish them, so that plans can depend on them"))
    .requiredOption("--lineage <name>", "the lineage at STILLHOLDS_URL")
    .option("--max-age <duration>", "how long the verdicts count (default: 1h)", parseDuration)
    .option("--strict", "exit 1 for suspect claims too")
    .option("--no-write", "do not record stale claims in the store")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./sync.ts")).sync(flags));
  running(command("render <file>", "print a rules file without its stale sentences")).action(
    async (file, flags) => (await import("./render.ts")).render(file, flags),
  );
  const hook = command("hook", "run as a hook of a coding agent");
  running(hook.command("claude-code"))
    .description("a SessionStart hook that names the rules which no longer hold")
    .action(async (flags) => (await import("./hook.ts")).claudeCodeHook(flags));
}
