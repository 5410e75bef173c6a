import { type Command, Option } from "commander";
import { count } from "#claims/text.ts";
import { withClaimTexts } from "#client/claim-texts.ts";
import { describeUnasked } from "#client/pages.ts";
import { describeCause, describeGaps, lineageBehind } from "#core/denial-cause.ts";
import { wordedDenial } from "#core/describe.ts";
import { WINDOWS } from "#core/limits.ts";
import type { CauseGroup, CauseList, Overview, Window } from "#core/schemas/overview.ts";
import type { TextOf } from "#core/synced-claim.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { columns, type Line, labelled, paint, print, printJson } from "../../io/output.ts";
import { connect } from "../../io/service.ts";

const BARS = "▁▂▃▄▅▆▇█";

export function overviewCommand(command: Command): void {
  command
    .description("Show what is being denied and why, and what waits for approval")
    .addOption(new Option("--window <window>", "how far back").choices(WINDOWS).default("hour"))
    .addOption(jsonOption())
    .action(overview);
}

/** One character for each period, oldest first. */
function chart(counts: number[], most: number): string {
  return counts
    .map((n) => (n === 0 ? "·" : BARS[Math.ceil((n / most) * BARS.length) - 1]))
    .join("");
}

const andMore = (shown: unknown[], all: number) =>
  all > shown.length ? ` and ${all - shown.length} more` : "";

function groupLines(group: CauseGroup, textOf: TextOf): Line[] {
  const { count: denials, lineages, lineageCount, lastAt, latest } = group;
  return [
    `${denials} × ${describeCause(group, textOf)}`,
    ...labelled([
      ["in", lineages.map(({ name }) => name).join(", ") + andMore(lineages, lineageCount)],
      ["last", `${lastAt}  ${latest ? wordedDenial(latest, textOf).detail : ""}`.trimEnd()],
      ["explain", latest && `stillholds explain ${latest.id}`],
    ]),
  ];
}

async function causeLines(title: string, { causes, otherCauses }: CauseList): Promise<Line[]> {
  if (causes.length === 0) return [];
  const groups = causes.map((group) => {
    const name = lineageBehind(group);
    return name === undefined
      ? groupLines(group, () => undefined)
      : withClaimTexts(connect().lineage(name), (textOf) => groupLines(group, textOf));
  });
  return [
    "",
    paint("bold", title),
    ...(await Promise.all(groups)).flat(),
    ...(otherCauses > 0 ? [`And ${count(otherCauses, "smaller cause")}.`] : []),
  ];
}

async function lines(seen: Overview): Promise<Line[]> {
  const { window, periods, allowed, denied, wouldDeny, lineages, approvals } = seen;
  const most = Math.max(...periods.flatMap((period) => [period.allowed, period.denied]));
  const table = (title: string, rows: string[][]): Line[] =>
    rows.length > 0 ? ["", paint("bold", title), ...columns(rows).map((row) => `  ${row}`)] : [];
  return [
    `In the last ${window}: ${allowed} allowed, ${denied.count} denied, and ${wouldDeny.count} that shadow mode would have denied.`,
    ...labelled(
      (["allowed", "denied"] as const).map((verdict) => [
        verdict,
        most > 0 &&
          chart(
            periods.map((period) => period[verdict]),
            most,
          ),
      ]),
    ),
    ...(await causeLines("Denied", denied)),
    ...(await causeLines("Shadow mode would have denied", wouldDeny)),
    ...table(
      `Lineages that deny: ${seen.lineageCount}`,
      lineages.map(({ name, count: denials, lastAt }) => [name, count(denials, "denial"), lastAt]),
    ),
    ...table(
      `Waiting for approval: ${approvals.waiting}${approvals.more ? " and more" : ""}`,
      approvals.oldest.map((one) => [
        one.id,
        one.lineage,
        one.askedAt,
        `${one.operation} on ${one.target}`,
      ]),
    ),
    ...describeGaps(seen),
    ...(seen.unaskedDatabases ? [describeUnasked(seen.unaskedDatabases)] : []),
  ];
}

async function overview(options: SharedOptions & { window: Window }): Promise<void> {
  const seen = await connect().operations.overview({ window: options.window });
  if (options.json) printJson(seen);
  else print(await lines(seen));
}
