import { type CheckOptions, type CheckReport, checkClaims, isFailing } from "#claims/check.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { recordPath } from "#claims/store/paths.ts";
import { EXIT } from "../../io/errors.ts";
import { feedback, print, printJson } from "../../io/terminal.ts";
import { explain, nextStep, summary } from "./explain.ts";
import { annotation, type Finding, sarif } from "./findings.ts";

/** Stale claims come last, where they are on the screen when the output ends. */
export const needingAttention = ({ claims }: CheckReport) => [
  ...claims.filter(({ state }) => state === "suspect"),
  ...claims.filter(({ state }) => state === "stale"),
];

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

export async function check(flags: CheckOptions & { json?: boolean; format: string }) {
  const report = await checkClaims({ ...flags, ...feedback() });
  const findings = () => needingAttention(report).map((claim) => findingOf(claim, flags.strict));
  const format = flags.json ? "json" : flags.format;
  if (format === "json") printJson(report);
  else if (format === "sarif") printJson(sarif(findings()));
  else if (format === "github") print([...findings().map(annotation), summary(report.counts)]);
  else print(reportLines(report));
  process.exitCode = report.ok ? EXIT.ok : EXIT.failed;
}
