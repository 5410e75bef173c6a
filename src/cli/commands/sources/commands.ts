import { type Command, Option } from "commander";
import { parseDuration } from "../../io/duration.ts";

const JSON_OUTPUT = ["--json", "print JSON"] as const;
const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function addSourcesCommands(program: Command): void {
  const source = program.command("source").description("manage facts that many lineages share");

  source
    .command("add <name>")
    .description(
      "add a source or replace its settings: a push source, unless --url or --ref is given",
    )
    .addOption(
      new Option("--kind <kind>", "the kind, if you want it checked").choices([
        "push",
        "github",
        "url",
      ]),
    )
    .option("--url <url>", "watch a page")
    .addOption(
      new Option(
        "--predicate <type>",
        "url_etag, or url_content with a selector or pointer",
      ).choices(["url_etag", "url_last_modified", "url_content"]),
    )
    .option("--selector <css>", "watch only the text under this selector")
    .option("--pointer <pointer>", "watch only the JSON or YAML value here, with what it refers to")
    .option(
      "--header-env <header=VARIABLE>",
      "send a secret header, read from the environment",
      collect,
    )
    .option("--github <owner/name>", "follow a repository")
    .option("--ref <branch>", "the branch to follow (default: main)")
    .option("--token-env <VARIABLE>", "poll GitHub with the token in this variable")
    .option("--api-url <url>", "the base URL of GitHub's API")
    .option("--webhook-secret-env <VARIABLE>", "use the sender's secret, from this variable")
    .option("--every <duration>", "how often Cron checks (default: 5m)", parseDuration)
    .option("--max-age <duration>", "how long a fact lasts unconfirmed", parseDuration)
    .option(
      "--hold <duration>",
      "how long a lineage may decide without asking (default: 5s)",
      parseDuration,
    )
    .option(...JSON_OUTPUT)
    .action(async (name, options) => (await import("./add.ts")).add(name, options));

  source
    .command("list")
    .description("list sources, those with suspect facts first")
    .option(...JSON_OUTPUT)
    .action(async (options) => (await import("./list.ts")).list(options));

  source
    .command("show <name>")
    .description("show a source's settings, health and facts")
    .option(...JSON_OUTPUT)
    .action(async (name, options) => (await import("./show.ts")).show(name, options));

  source
    .command("refresh <name>")
    .description("check a page or a repository now, and exit 1 if that fails")
    .option("--head <commit>", "for a github source with no token: where the branch is")
    .option(...JSON_OUTPUT)
    .action(async (name, options) => (await import("./refresh.ts")).refresh(name, options));

  source
    .command("rotate-secret <name>")
    .description("make a new webhook secret")
    .option("--overlap <duration>", "how long the old one still works (default: 1d)", (text) =>
      /^0(ms|s)?$/.test(text) ? 0 : parseDuration(text),
    )
    .option(...JSON_OUTPUT)
    .action(async (name, options) =>
      (await import("./rotate-secret.ts")).rotateSecret(name, options),
    );

  source
    .command("remove <name>")
    .description("delete a source, which makes stale all that required it")
    .action(async (name) => (await import("./remove.ts")).remove(name));

  source
    .command("export <name>")
    .description("print a source's settings and facts as JSON Lines, without secrets")
    .action(async (name) => (await import("./backup.ts")).exportSource(name));

  source
    .command("restore <name> [file]")
    .description("restore from an export or, with no file, after a rollback on Cloudflare")
    .action(async (name, file) => (await import("./backup.ts")).restoreSource(name, file));
}
