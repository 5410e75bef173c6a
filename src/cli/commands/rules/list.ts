import type { Command } from "commander";
import { UsageError } from "../../io/errors.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { columns, paint, show } from "../../io/output.ts";
import { all, connect } from "../../io/service.ts";
import { membersOf } from "./members.ts";

export function listCommand(command: Command): void {
  command.description("List the rules").addOption(jsonOption()).action(list);
}

export function removeCommand(command: Command): void {
  command.arguments("<name>").description("Remove a rule").addOption(jsonOption()).action(remove);
}

export function historyCommand(command: Command): void {
  command.description("Show who changed which rule").addOption(jsonOption()).action(history);
}

async function list(options: SharedOptions): Promise<void> {
  const rules = await connect().rules.list();
  show(options, { rules }, () =>
    rules.length === 0
      ? ["There are no rules."]
      : rules.flatMap((rule) => [
          paint("bold", rule.name, `  version ${rule.version}`),
          ...membersOf(rule).map((member) => `  ${member}`),
        ]),
  );
}

async function remove(name: string, options: SharedOptions): Promise<void> {
  const answer = await connect().rules.remove(name);
  if (!answer.deleted) throw new UsageError(`There is no rule ${name}.`);
  show(options, answer, () => [`Removed ${name}.`]);
}

async function history(options: SharedOptions): Promise<void> {
  const events = (await all(connect().rules.history())).filter(({ type }) =>
    type.startsWith("rule."),
  );
  const rows = events.map(({ seq, at, type, data, actor }) => [
    String(seq),
    at,
    `${type === "rule.set" ? "set" : "removed"} ${data.name}`,
    `by ${actor.name} (${actor.id})`,
  ]);
  show(options, { events }, () => (rows.length > 0 ? columns(rows) : ["History has no rule."]));
}
