import type { Command } from "commander";
import type { CheckOptions } from "#claims/check.ts";
import { count } from "#claims/text.ts";
import { StillholdsError } from "#client/error.ts";
import { EXIT } from "../../io/errors.ts";
import { jsonOption, lineageOption, parseDuration, type SharedOptions } from "../../io/options.ts";
import { feedback, show } from "../../io/output.ts";
import { lineageOf } from "../../io/service.ts";
import { reportLines } from "./check.ts";
import { running } from "./options.ts";
import { syncLineage } from "./sync-lineage.ts";

const DEFAULT_MAX_AGE_MS = 3_600_000;
/** Another sync that wrote in between means checking again, from the start. */
const ATTEMPTS = 3;

interface Flags extends CheckOptions, SharedOptions {
  maxAge?: number;
}

const wasOvertaken = (error: unknown) =>
  error instanceof StillholdsError &&
  ["generation_conflict", "revision_conflict"].includes(error.code);

export function syncCommand(command: Command): void {
  running(command)
    .description("check the claims and publish them, so that plans can depend on them")
    .addOption(lineageOption("the lineage at STILLHOLDS_URL"))
    .option("--max-age <duration>", "how long the verdicts count (default: 1h)", parseDuration)
    .option("--strict", "exit 1 for suspect claims too")
    .option("--no-write", "do not record stale claims in the store")
    .addOption(jsonOption())
    .action(sync);
}

async function sync(flags: Flags): Promise<void> {
  const lineage = lineageOf(flags);
  const options = { ...flags, ...feedback() };
  const attempt = (left: number): ReturnType<typeof syncLineage> =>
    syncLineage(lineage, flags.maxAge ?? DEFAULT_MAX_AGE_MS, options).catch((error) => {
      if (left > 1 && wasOvertaken(error)) return attempt(left - 1);
      throw error;
    });
  const report = await attempt(ATTEMPTS);
  for (const { id, state, artifact } of report.claims) {
    if ((state !== "valid" && state !== "verified") || artifact.status === "fresh") continue;
    const advice = `If this checkout is the latest and the sync is not slower than --max-age: stillholds revalidate ${id}`;
    options.onNote?.(
      `${id} holds here, but is ${artifact.status ?? "missing"} in the lineage. ${advice}`,
    );
    if (artifact.status === "stale" || flags.strict) report.ok = false;
  }
  show(flags, report, () => [
    ...reportLines(report),
    `Synced to ${lineage.name}, with ${count(report.published, "new revision")}.`,
  ]);
  process.exitCode = report.ok ? EXIT.ok : EXIT.failed;
}
