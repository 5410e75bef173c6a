import type { Command } from "commander";
import { type CheckOptions, type CheckReport, checkClaims, isFailing } from "#claims/check.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { recordPath } from "#claims/store/paths.ts";
import { EXIT } from "../../io/errors.ts";
import { formatOption, jsonOption } from "../../io/options.ts";
import { feedback, print, printJson } from "../../io/output.ts";
import { explain, nextStep, summary } from "./explain.ts";
import { annotation, type Finding, sarif } from "./findings.ts";
import { running } from "./options.ts";

/** Stale claims come last, where they are on the screen when the output ends. */
export const needingAttention = ({ claims }: CheckReport) => [
  ...claims.filter(({ state }) => state === "suspect"),
  ...claims.filter(({ state }) => state === "stale"),
];

export function checkCommand(command: Command): void {
  running(command)
    .description("check every claim, and exit 1 if one is stale")
    .option("--strict", "exit 1 for suspect claims too")
    .option("--no-write", "do not record stale claims in the store")
    .option("--base <ref>", "fail only on claims that the changes since this ref broke")
    .addOption(jsonOption("the same as --format json"))
    .addOption(formatOption(["text", "json", "github", "sarif"]))
    .action(check);
}

function findingOf(claim: ClaimReport, strict?: boolean): Finding {
  const { id, state, text, reason, source } = claim;
  const advice = state === "stale" ? ` Next, ${nextStep(id)}` : "";
  return {
    rule: state === "stale" ? "stale-claim" : "suspect-claim",
    level: isFailing(claim, strict) ? "error" : "warning",
    message: `"${text}" is ${state}: ${reason}.${advice}`,
    path: source?.path ?? recordPath(id),
    line: source?.line,
    key: id,
  };
}

export const reportLines = (report: CheckReport) => [
  ...needingAttention(report).flatMap((claim) => [...explain(claim), ""]),
  summary(report.counts),
];

async function check(flags: CheckOptions & { json?: boolean; format: string }) {
  const report = await checkClaims({ ...flags, ...feedback() });
  const findings = () => needingAttention(report).map((claim) => findingOf(claim, flags.strict));
  const format = flags.json ? "json" : flags.format;
  if (format === "json") printJson(report);
  else if (format === "sarif") printJson(sarif(findings()));
  else if (format === "github") print([...findings().map(annotation), summary(report.counts)]);
  else print(reportLines(report));
  process.exitCode = report.ok ? EXIT.ok : EXIT.failed;
}
