import type { Command } from "commander";
import type { Rule, RuleTerms } from "#core/schemas/rule.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { type Line, paint, print, show, tell } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { rulesIn } from "./file.ts";
import { membersOf } from "./members.ts";

export function applyCommand(command: Command): void {
  command
    .arguments("<file>")
    .description("Make the service's rules those of a YAML or JSON file, and say what changes")
    .addOption(jsonOption())
    .option("--dry-run", "only say what would change")
    .option("--prune", "also remove the rules that the file lacks")
    .action(apply);
}

interface ApplyOptions extends SharedOptions {
  dryRun?: boolean;
  prune?: boolean;
}

/** What happens to one rule. `keep` is for a rule that the file lacks, without `--prune`. */
interface Step {
  name: string;
  action: "add" | "change" | "remove" | "keep" | "none";
  /** The members that the rule loses and gains. */
  lost: string[];
  gained: string[];
}

async function apply(file: string, options: ApplyOptions): Promise<void> {
  const { dryRun = false, prune = false, json } = options;
  const wanted = await rulesIn(file);
  for (const [name, { require }] of wanted)
    if (Object.keys(require).length === 0) tell(`note: the rule ${name} requires nothing.`);
  const { rules } = connect();
  const steps = stepsTo(wanted, await rules.list(), prune);
  // Each step is shown once it is done, so that a failure halfway leaves a true account.
  for (const step of steps) {
    const terms = wanted.get(step.name);
    if (!dryRun && terms && step.action !== "none") await rules.put(step.name, terms);
    if (!dryRun && step.action === "remove") await rules.remove(step.name);
    if (!json) print(describe(step));
  }
  show(options, { dryRun, rules: steps }, () => [summary(steps, dryRun)]);
}

/** Removals come last, so that a rule which is renamed never lapses. */
function stepsTo(wanted: Map<string, RuleTerms>, current: Rule[], prune: boolean): Step[] {
  const written = [...wanted].map(([name, terms]): Step => {
    const stored = current.find((rule) => rule.name === name);
    const [before, after] = [stored ? membersOf(stored) : [], membersOf(terms)];
    const lost = before.filter((member) => !after.includes(member));
    const gained = after.filter((member) => !before.includes(member));
    const action = stored ? (lost.length + gained.length > 0 ? "change" : "none") : "add";
    return { name, action, lost, gained };
  });
  const others = current
    .filter(({ name }) => !wanted.has(name))
    .map(
      (rule): Step => ({
        name: rule.name,
        action: prune ? "remove" : "keep",
        lost: prune ? membersOf(rule) : [],
        gained: [],
      }),
    );
  return [...written, ...others];
}

function describe({ name, action, lost, gained }: Step): Line[] {
  if (action === "none") return [];
  if (action === "keep") return [`keep ${name}, which the file lacks. --prune removes it.`];
  return [
    paint("bold", `${action} ${name}`),
    ...lost.map((member) => paint("red", `  - ${member}`)),
    ...gained.map((member) => paint("green", `  + ${member}`)),
  ];
}

function summary(steps: Step[], dryRun: boolean): string {
  const count = (action: Step["action"]) => steps.filter((step) => step.action === action).length;
  const [added, changed, removed] = [count("add"), count("change"), count("remove")];
  if (added + changed + removed === 0) return "Nothing to change.";
  return dryRun
    ? `Would add ${added}, change ${changed} and remove ${removed}. Nothing was changed.`
    : `Added ${added}, changed ${changed} and removed ${removed}. In force within 30 s.`;
}
