import { createReadStream } from "node:fs";
import { countStates } from "#claims/check.ts";
import type { LookOptions } from "#claims/context.ts";
import { errnoOf, printable } from "#claims/errors.ts";
import { type ImportReport, importClaims } from "#claims/import.ts";
import { count } from "#claims/text.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { UsageError } from "../../io/errors.ts";
import { feedback, print, printJson } from "../../io/terminal.ts";
import { summary } from "./explain.ts";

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
      throw new UsageError(
        `${printable(file)} is over ${CLAIM_LIMITS.fileBytes} bytes. Import it in parts.`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function importFile(file: string, flags: LookOptions & { json?: boolean }) {
  const bytes = await readWithinLimit(file).catch((error) => {
    if (error instanceof UsageError) throw error;
    const why = errnoOf(error) === "ENOENT" ? "there is no such file" : errnoOf(error);
    throw new UsageError(`Cannot read ${printable(file)}: ${why}.`);
  });
  const report = await importClaims(bytes, { ...flags, ...feedback() });
  if (flags.json) printJson(report);
  else print([importedLine(report)]);
}
