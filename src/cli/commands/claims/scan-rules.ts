import { type Command, Option } from "commander";
import { importClaims } from "#claims/import.ts";
import { describePredicate } from "#claims/predicates/index.ts";
import { fixRules } from "#claims/rules/fix.ts";
import { type Proposal, type ScanReport, scanRules } from "#claims/rules/propose.ts";
import {
  checkRules,
  type RulesCheckOptions,
  type RulesReport,
  type VanishedName,
} from "#claims/rules/vanished.ts";
import { count } from "#claims/text.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { formatOption, jsonOption } from "../../io/options.ts";
import { detail, feedback, type Line, paint, print, printJson } from "../../io/output.ts";
import { annotation, type Finding, sarif } from "./findings.ts";
import { importedLine } from "./import.ts";
import { looking } from "./options.ts";
import { fromRoot } from "./paths.ts";

interface Flags extends RulesCheckOptions {
  fix?: boolean;
  accept?: string | true;
  check?: boolean;
  json?: boolean;
  format: string;
}

const NO_RULES = "No CLAUDE.md, AGENTS.md or other rules file was found.";

export function scanRulesCommand(command: Command): void {
  looking(command)
    .arguments("[file]")
    .description("find dead names in CLAUDE.md and its kin, or propose claims")
    .option("--accept [numbers]", "store all the proposals, or some, such as 1,4-6")
    .addOption(
      new Option("--check", "report names that are dead or wrong; needs no store").conflicts(
        "accept",
      ),
    )
    .addOption(
      new Option("--fix", "as --check, but first rewrite the names that are certain").conflicts(
        "accept",
      ),
    )
    .option("--strict", "exit 1 for doubtful names too")
    .option("--base <ref>", "fail only on names that were not dead at this ref")
    .addOption(jsonOption("the same as --format json"))
    .addOption(formatOption(["text", "json", "github", "sarif"]))
    .action(scan);
}

function findingsOf(report: RulesReport, strict = false): Finding[] {
  const as =
    (rule: Finding["rule"], fails: boolean, prefix: string) =>
    (each: VanishedName): Finding => {
      const { name, path, line, message } = each;
      return {
        rule,
        level: fails ? "error" : "warning",
        message: prefix + message,
        path,
        line,
        key: `${path}:${name}`,
      };
    };
  // What fails comes last, where it is on the screen when the output ends.
  return [
    ...report.preexisting.map(as("vanished-name", false, "already at the base: ")),
    ...report.doubtful.map(as("doubtful-name", strict, "doubtful: ")),
    ...report.vanished.map(as("vanished-name", true, "")),
    ...report.unchecked.map(({ name, path, line, reason }): Finding => {
      const message = `${name} could not be checked: ${reason}`;
      return {
        rule: "unchecked-name",
        level: "error",
        message,
        path,
        line,
        key: `${path}:${name}`,
      };
    }),
  ];
}

function summaryOf({ files, vanished, doubtful, preexisting, unchecked }: RulesReport): string[] {
  if (files.length === 0) return [NO_RULES];
  const others = Object.entries({ doubtful, "already at the base": preexisting, unchecked })
    .filter(([, list]) => list.length > 0)
    .map(([label, list]) => `${list.length} ${label}`);
  const also = others.length > 0 ? `, and ${others.join(", ")}` : "";
  const fixable = vanished.filter((each) => each.fixable).length;
  return [
    `${count(vanished.length, "vanished name")} in ${count(files.length, "rules file")}${also}.`,
    ...(fixable > 0 ? [`stillholds scan-rules --fix rewrites ${fixable} of them.`] : []),
  ];
}

function showReport(
  report: RulesReport & { fixed?: VanishedName[] },
  { strict }: Flags,
  format: string,
): void {
  const findings = findingsOf(report, strict);
  const plain = ({ path, line, message }: Finding) => `${path}:${line}: ${message}`;
  const fixed = (report.fixed ?? []).map(
    ({ path, line, name, suggestion }) => `${path}:${line}: rewrote ${name} as ${suggestion}`,
  );
  if (format === "json") printJson(report);
  else if (format === "sarif") printJson(sarif(findings));
  else
    print([
      ...fixed,
      ...findings.map(format === "github" ? annotation : plain),
      ...summaryOf(report),
    ]);
  const found = report.vanished.length > 0 || (strict && report.doubtful.length > 0);
  process.exitCode = report.ok ? EXIT.ok : found ? EXIT.failed : EXIT.usage;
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
  if (flags.fix) return showReport(await fixRules(options), flags, format);
  if (flags.check) return showReport(await checkRules(options), flags, format);
  if (flags.strict || flags.base !== undefined)
    throw new UsageError("--strict and --base need --check or --fix.");
  if (format !== "json" && format !== "text")
    throw new UsageError(`--format ${format} needs --check.`);
  const report = await scanRules(options);
  const added =
    flags.accept && (await importClaims(chosen(report.proposals, flags.accept), options));
  if (format === "json") printJson({ ...report, ...(added && { claims: added.claims }) });
  else print(added ? [importedLine(added)] : proposalLines(report));
}
