import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import type { LookOptions } from "#claims/context.ts";
import { exportClaims, exportInterventions } from "#claims/export.ts";
import { formatOption } from "../../io/options.ts";
import { emit, feedback, jsonText } from "../../io/output.ts";
import { running } from "./options.ts";

export function exportCommand(command: Command): void {
  running(command)
    .description("print stale claims as CXS interventions, or all as JSON Lines")
    .addOption(formatOption(["jsonl", "cxs"]))
    .option("--out <file>", "write to this file")
    .action(exportStore);
}

async function exportStore(flags: LookOptions & { format: string; out?: string }) {
  const texts =
    flags.format === "cxs"
      ? [jsonText(await exportInterventions({ ...flags, ...feedback() }))]
      : exportClaims().map((claim) => jsonText(claim, 0));
  const text = texts.map((each) => `${each}\n`).join("");
  if (flags.out) writeFileSync(flags.out, text);
  else await emit(text);
}
