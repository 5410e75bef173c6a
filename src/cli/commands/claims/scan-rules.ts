import { type Command, Option } from "commander";
import { importClaims } from "#claims/import.ts";
import { describePredicate } from "#claims/predicates/index.ts";
import {
  type Proposal,
  type ScanOptions,
  type ScanReport,
  scanRules,
} from "#claims/rules/propose.ts";
import { checkRules, type VanishedName } from "#claims/rules/vanished.ts";
import { count } from "#claims/text.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { formatOption, jsonOption } from "../../io/options.ts";
import { detail, feedback, type Line, paint, print, printJson } from "../../io/output.ts";
import { annotation, type Finding, sarif } from "./findings.ts";
import { importedLine } from "./import.ts";
import { looking } from "./options.ts";
import { fromRoot } from "./paths.ts";

interface Flags extends ScanOptions {
  accept?: string | true;
  check?: boolean;
  json?: boolean;
  format: string;
}

const NO_RULES = "No CLAUDE.md, AGENTS.md, Cursor rules or Copilot instructions were found.";

export function scanRulesCommand(command: Command): void {
  looking(command)
    .arguments("[file]")
    .description("propose claims for what CLAUDE.md and its kin name")
    .option("--accept [numbers]", "store all the proposals, or some, such as 1,4-6")
    .addOption(
      new Option("--check", "report names that no longer exist; needs no store").conflicts(
        "accept",
      ),
    )
    .addOption(jsonOption("the same as --format json"))
    .addOption(formatOption(["text", "json", "github", "sarif"]))
    .action(scan);
}

function findingOf({ name, kind, path, line, was, commit }: VanishedName): Finding {
  const when = commit ? `commit ${commit.slice(0, 12)}` : "an uncommitted change";
  const what = kind === "path" ? was : `it from ${was}`;
  const message = `the ${kind} ${name} no longer exists: ${when} removed ${what}`;
  return { rule: "vanished-name", level: "error", message, path, line, key: `${path}:${name}` };
}

async function check(options: ScanOptions, format: string): Promise<void> {
  const { files, vanished } = await checkRules(options);
  const findings = vanished.map(findingOf);
  const total = `${count(vanished.length, "vanished name")} in ${count(files.length, "rules file")}.`;
  const plain = ({ path, line, message }: Finding) => `${path}:${line}: ${message}`;
  if (format === "json") printJson({ ok: vanished.length === 0, files, vanished });
  else if (format === "sarif") printJson(sarif(findings));
  else
    print([
      ...findings.map(format === "github" ? annotation : plain),
      files.length ? total : NO_RULES,
    ]);
  process.exitCode = vanished.length > 0 ? EXIT.failed : EXIT.ok;
}

function chosen(proposals: Proposal[], numbers: string | true): Proposal[] {
  if (numbers === true) return proposals;
  const picked = numbers.split(",").flatMap((part) => {
    const [, from, to = from] = /^\s*([1-9]\d*)(?:-(\d+))?\s*$/.exec(part) ?? [];
    if (Number(from) <= Number(to) && Number(to) <= proposals.length) {
      return proposals.slice(Number(from) - 1, Number(to));
    }
    const range = `numbers from 1 to ${proposals.length}, such as 1,4-6`;
    throw new UsageError(`--accept takes ${range}, not "${part}". A file goes before it.`);
  });
  return [...new Set(picked)];
}

function proposalLines({ files, proposals, skipped }: ScanReport): Line[] {
  if (files.length === 0) return [NO_RULES];
  return [
    ...proposals.flatMap(({ text, source, while: predicates }, index) => [
      paint("bold", `${index + 1}.`, ` ${source.path}:${source.line}  ${text}`),
      ...predicates.map((predicate) => detail("while", describePredicate(predicate))),
    ]),
    ...(skipped.length > 0 ? ["", "Skipped:"] : []),
    ...skipped.map(({ name, path, line, reason }) => `  ${path}:${line}  ${name}: ${reason}`),
    "",
    `${count(proposals.length, "proposal")} from ${count(files.length, "rules file")}.`,
    ...(proposals.length > 0
      ? ["Nothing is stored yet. Run this again with --accept, or --accept 1,4-6."]
      : []),
  ];
}

async function scan(file: string | undefined, flags: Flags): Promise<void> {
  const options = { ...flags, ...feedback(), file: file && fromRoot(file) };
  const format = flags.json ? "json" : flags.format;
  if (flags.check) return check(options, format);
  if (format !== "json" && format !== "text")
    throw new UsageError(`--format ${format} needs --check.`);
  const report = await scanRules(options);
  const added =
    flags.accept && (await importClaims(chosen(report.proposals, flags.accept), options));
  if (format === "json") printJson({ ...report, ...(added && { claims: added.claims }) });
  else print(added ? [importedLine(added)] : proposalLines(report));
}
