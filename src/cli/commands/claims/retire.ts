import type { Command } from "commander";
import { invalidateClaim, supersedeClaim } from "#claims/amend.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { jsonOption, type SharedOptions } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { headline } from "./explain.ts";

export function invalidateCommand(command: Command): void {
  command
    .arguments("<id>")
    .description("retire a claim that is no longer true")
    .option("--reason <text>", "why")
    .addOption(jsonOption())
    .action(async (id, options) => report(await invalidateClaim(id, options), options));
}

export function supersedeCommand(command: Command): void {
  command
    .arguments("<old> <new>")
    .description("retire a claim in favour of another")
    .addOption(jsonOption())
    .action(async (old, next, options) => report(await supersedeClaim(old, next), options));
}

function report(claim: ClaimReport, options: SharedOptions): void {
  show(options, { id: claim.id, state: claim.state }, () => [headline(claim)]);
}
