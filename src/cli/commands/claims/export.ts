import { writeFileSync } from "node:fs";
import type { LookOptions } from "#claims/context.ts";
import { exportClaims, exportInterventions } from "#claims/export.ts";
import { feedback, jsonText, print } from "../../io/terminal.ts";

export async function exportStore(flags: LookOptions & { format: string; out?: string }) {
  const lines =
    flags.format === "cxs"
      ? [jsonText(await exportInterventions({ ...flags, ...feedback() }))]
      : exportClaims().map((claim) => jsonText(claim, 0));
  if (flags.out) writeFileSync(flags.out, lines.map((line) => `${line}\n`).join(""));
  else print(lines);
}
