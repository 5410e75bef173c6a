import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../io/duration.ts";

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function parseCount(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a whole number.");
}

const lineageOption = () => new Option("--lineage <name>", "the lineage").env("STILLHOLDS_LINEAGE");

function add(parent: Command, usage: string, description: string, { isDefault = false } = {}) {
  return parent
    .command(usage, { isDefault })
    .description(description)
    .option("--json", "print JSON");
}

export function addOperationsCommands(program: Command): void {
  addGateCommands(program);
  addKeyCommands(program.command("keys").description("Make, list and revoke keys"));
  addAuditCommands(program);
  addUpkeepCommands(program);
}

function addGateCommands(program: Command): void {
  const command = (usage: string, description: string) =>
    add(program, usage, description).addOption(lineageOption()).helpGroup("The gate:");

  command("observe <key>", "Say what a fact is now")
    .option("--source <name>", "write to a push source, not to a lineage")
    .option("--value <json>", "its value")
    .option("--value-file <file>", "its value, from a JSON file (- is standard input)")
    .option("--version <version>", "its version (default: made from the value)")
    .option("--digest-only", "send the value's digest and not the value")
    .option(
      "--valid-for <duration>",
      "it turns suspect if not observed again by then",
      parseDuration,
    )
    .option("--expect-generation <n>", "refuse if it is at another generation", parseCount)
    .option("--suspect <cause>", "it could not be checked")
    .option("--revoke <cause>", "it is withdrawn")
    .action(async (key, options) => (await import("./observe.ts")).observe(key, options));

  command("publish <id>", "Publish a revision that rests on the facts you read")
    .option("--on <key@generation>", "pin a fact (repeatable)", collect)
    .option("--on-source <source/key@generation>", "pin a source's fact (repeatable)", collect)
    .option("--on-artifact <id@revision>", "pin a revision (repeatable)", collect)
    .option("--payload <json>", "its payload (default: null)")
    .option("--payload-file <file>", "its payload, from a JSON file (- is standard input)")
    .option("--effects <json>", "the only effects that it allows: [{effect, target, operation}]")
    .option("--kind <kind>", "what it is", "plan")
    .option("--action <action>", "when stale: replan, recompute, block, notify or human")
    .option("--expires-in <duration>", "retire it after this time", parseDuration)
    .option("--expect-revision <n>", "refuse if the latest revision is another", parseCount)
    .option("--idempotency-key <key>", "makes the command safe to run again")
    .action(async (id, options) => (await import("./publish.ts")).publish(id, options));

  command("gate <id@revision> [command...]", "Run the command after -- only on an allow")
    .option("--effect <json>", 'the effect (default: {"command": [the command]})')
    .option("--target <target>", "where it lands", "shell")
    .option("--operation <name>", "what it does there", "run")
    .option("--once-key <key>", "allow this key one time in the lineage")
    .option("--reference <text>", "your own id, to find the decision by")
    .option("--read <key=version>", "a version that you have just read (repeatable)", collect)
    .option("--read-source <source/key=version>", "the same, for a source's fact", collect)
    .option("--assurance <level>", "declared or observed")
    .option("--failure-means-no-effect", "a non-zero exit frees the once key")
    .action(async (revision, words, options) =>
      (await import("../gate/gate.ts")).gate(revision, words, options),
    );

  command("status [artifact]", "Show the lineages, one lineage, or one artifact").action(
    async (artifact, options) => (await import("./status.ts")).status(artifact, options),
  );

  command("plan", "Show what to redo, and what can be kept").action(async (options) =>
    (await import("./plan.ts")).plan(options),
  );

  command("waive <key>", "Let one suspect fact pass for a time")
    .option("--source <name>", "the fact's source, if it has one")
    .option("--for <duration>", "for how long, a day at most", parseDuration)
    .option("--reason <text>", "why")
    .option("--end", "end the waiver now")
    .action(async (key, options) => (await import("./waive.ts")).waive(key, options));

  command("recover [lineage]", "Recompute a faulted lineage, and open its gates again").action(
    async (name, options) => (await import("./recover.ts")).recover(name, options),
  );
}

function addKeyCommands(keys: Command): void {
  const load = () => import("../keys/keys.ts");
  add(keys, "list", "List the keys", { isDefault: true }).action(async (options) =>
    (await load()).list(options),
  );
  add(keys, "create <name>", "Make a key, and print it this once")
    .requiredOption("--scope <scopes>", "such as read,gate (repeatable)", collect)
    .option("--prefix <prefix>", "only reach names that start so (repeatable)", collect)
    .action(async (name, options) => (await load()).create(name, options));
  add(keys, "revoke <id>", "Revoke a key").action(async (id, options) =>
    (await load()).revoke(id, options),
  );
}

function addAuditCommands(program: Command): void {
  add(program, "explain [decision]", "Show what a decision rested on, and what came of it")
    .option("--reference <text>", "explain the decisions that carry this reference")
    .option("--lineage <name>", "look for the reference in this lineage only")
    .action(async (id, options) => (await import("../history/explain.ts")).explain(id, options));

  const history = program.command("history").description("Export history, and check an export");
  add(history, "export", "Print a lineage's or a source's history")
    .addOption(lineageOption())
    .option("--source <name>", "a source's, not a lineage's")
    .addOption(
      new Option("--format <format>", "JSON Lines, or W3C PROV-JSON")
        .choices(["jsonl", "prov"])
        .default("jsonl"),
    )
    .option("--after <seq>", "start after this event", parseCount)
    .action(async (options) => (await import("../history/export.ts")).exportHistory(options));
  add(history, "verify <file>", "Check the chain of a JSON Lines export, offline")
    .option("--head <hash>", "the hash that its last event must have")
    .action(async (file, options) => (await import("../history/verify.ts")).verify(file, options));
}

function addUpkeepCommands(program: Command): void {
  add(program, "doctor", "Name what is wrong with the service, and how to mend it")
    .option("--lineage <name>", "ask this lineage only")
    .option("--source <name>", "ask this source only")
    .action(async (options) => (await import("../doctor/doctor.ts")).doctor(options));

  const lineage = program.command("lineage").description("Export, restore or delete a lineage");
  const load = () => import("./backup.ts");
  add(lineage, "export <name>", "Print a lineage as JSON Lines").action(async (name) =>
    (await load()).exportLineage(name),
  );
  add(lineage, "restore <name> <file>", "Replace a lineage with an export. It is left faulted.")
    .option("--without-history", "go on although history cannot say what happened since")
    .action(async (name, file, options) => (await load()).restore(name, file, options));
  add(lineage, "delete <name>", "Delete a lineage. Its history and used once keys stay.")
    .option("--yes", "confirm it")
    .action(async (name, options) => (await load()).remove(name, options));
}
