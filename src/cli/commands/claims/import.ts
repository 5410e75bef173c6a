import { createReadStream } from "node:fs";
import type { Command } from "commander";
import { countStates } from "#claims/check.ts";
import type { LookOptions } from "#claims/context.ts";
import { errnoOf } from "#claims/errors.ts";
import { type ImportReport, importClaims } from "#claims/import.ts";
import { count } from "#claims/text.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { UsageError } from "../../io/errors.ts";
import { jsonOption } from "../../io/options.ts";
import { feedback, show } from "../../io/output.ts";
import { summary } from "./explain.ts";
import { looking } from "./options.ts";

export function importCommand(command: Command): void {
  looking(command)
    .arguments("<file>")
    .description("add claims from JSON Lines (- is standard input)")
    .option("--allow-sql", "run the queries that have no pin yet")
    .addOption(jsonOption())
    .action(importFile);
}

export function importedLine({ claims, skipped }: ImportReport): string {
  const added = claims.length > 0 ? `Added ${summary(countStates(claims))}` : "Added no claims.";
  return skipped > 0 ? `${added} The store already had ${count(skipped, "claim")}.` : added;
}

async function readWithinLimit(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
    size += chunk.length;
    if (size > CLAIM_LIMITS.fileBytes) {
      throw new UsageError(`${file} is over ${CLAIM_LIMITS.fileBytes} bytes. Import it in parts.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function importFile(file: string, flags: LookOptions & { json?: boolean }) {
  const bytes = await readWithinLimit(file).catch((error) => {
    if (error instanceof UsageError) throw error;
    const why = errnoOf(error) === "ENOENT" ? "there is no such file" : errnoOf(error);
    throw new UsageError(`Cannot read ${file}: ${why}.`);
  });
  const report = await importClaims(bytes, { ...flags, ...feedback() });
  show(flags, report, () => [importedLine(report)]);
}
