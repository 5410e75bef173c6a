import { readFile } from "node:fs/promises";
import type { Command } from "commander";
import type { SourceExport } from "#client/index.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { sourceExport } from "#core/schemas/source.ts";
import { decodeText } from "#shared/text.ts";
import { UsageError } from "../../io/errors.ts";
import { emitJson, print } from "../../io/output.ts";
import { connect } from "../../io/service.ts";
import { secretLines } from "./describe.ts";

export function exportCommand(command: Command): void {
  command
    .arguments("<name>")
    .description("print a source's settings and facts as JSON Lines, without secrets")
    .action(exportSource);
}

export function restoreCommand(command: Command): void {
  command
    .arguments("<name> [file]")
    .description("restore from an export or, with no file, after a rollback on Cloudflare")
    .action(restoreSource);
}

async function exportSource(name: string): Promise<void> {
  for await (const page of connect().source(name).export()) await emitJson(page);
}

async function restoreSource(name: string, file: string | undefined): Promise<void> {
  const source = connect().source(name);
  let facts = 0;
  for (const page of file === undefined ? [undefined] : await readPages(file)) {
    const answer = await source.restore(page);
    if (answer.webhookSecret) print(secretLines(source, answer.webhookSecret));
    facts = answer.source.facts;
  }
  print([
    `${name} is restored, and earlier plans on it are stale. Facts to observe again: ${facts}.`,
  ]);
}

/** Checks the whole file first, since the first page already replaces the source. */
async function readPages(file: string): Promise<SourceExport[]> {
  const bytes = await readFile(file).catch((error) => {
    throw new UsageError(`${file} cannot be read (${error.code}).`);
  });
  const pages: SourceExport[] = [];
  let expected: number | null = 0;
  for (const [index, line] of decodeText(bytes)
    .split(/\r\n?|\n/)
    .entries()) {
    if (!line.trim()) continue;
    const page = parsePage(line);
    const problem =
      typeof page === "string" ? page : page.after !== expected && "a page is missing or repeated";
    if (typeof page === "string" || problem) {
      throw new UsageError(
        `${file}, line ${index + 1}: ${problem}. Give the file as source export wrote it.`,
      );
    }
    pages.push(page);
    expected = page.next;
  }
  if (expected !== null) throw new UsageError(`${file} is empty or cut off. Nothing was restored.`);
  return pages;
}

function parsePage(line: string): SourceExport | string {
  try {
    const { data, error } = sourceExport.safeParse(parseJson(line));
    return data ?? `${error.issues[0]?.path.join(".") || "the page"}: ${error.issues[0]?.message}`;
  } catch (error) {
    if (error instanceof JsonError) return error.message;
    throw error;
  }
}
