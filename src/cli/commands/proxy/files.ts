// What a proxy keeps on disk. It lies in the user's state directory, where only the user can read it.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "#claims/errors.ts";
import { writeAtomically } from "#claims/store/write-file.ts";
import { sha256Hex } from "#core/digest.ts";
import type { Journal } from "#proxy/reads/memory.ts";
import { type ShadowRecord, shadowRecord } from "#proxy/report.ts";
import { UsageError } from "../../io/errors.ts";
import { stateDirectory } from "../../io/state-directory.ts";

export function proxyFolder(name: "reads" | "shadow" | "service"): string {
  const path = join(stateDirectory(), "proxy", name);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

const fileName = (...names: string[]) => `${sha256Hex(names.join("\n")).slice(0, 32)}.jsonl`;
const lineOf = (entry: unknown) => `${JSON.stringify(entry)}\n`;

/** A last line with no end was cut short by a crash, before anyone was told of it. */
function entriesIn<Entry>(path: string, schema: z.ZodType<Entry>, advice: string): Entry[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line, index) => {
    try {
      return schema.parse(JSON.parse(line));
    } catch {
      throw new UsageError(`Line ${index + 1} of ${path} is damaged. ${advice}`);
    }
  });
}

const storedRead = z
  .object({
    name: z.string(),
    args: z.record(z.string(), z.json()),
    key: z.string(),
    request: z.string(),
    value: z.json().optional(),
  })
  .transform((read) => ({ ...read, value: read.value }));

export function journalOf(lineage: string, target: string): Journal {
  const path = join(proxyFolder("reads"), fileName(lineage, target));
  return {
    load: () => entriesIn(path, storedRead, "Start a new conversation, and delete the file."),
    append: (read) => appendFileSync(path, lineOf(read)),
    rewrite: (reads) => writeAtomically([[path, reads.map(lineOf).join("")]]),
  };
}

function shadowFiles(lineage: string | undefined): string[] {
  const folder = proxyFolder("shadow");
  return (lineage ? [fileName(lineage)] : readdirSync(folder)).map((name) => join(folder, name));
}

/** A failure is only logged, since shadow mode must stop no write. */
export function keepShadowRecord(record: ShadowRecord, log: (text: string) => void): void {
  try {
    for (const path of shadowFiles(record.lineage)) appendFileSync(path, lineOf(record));
  } catch (error) {
    log(`This write is missing from stillholds proxy report: ${messageOf(error)}`);
  }
}

export function shadowRecords(lineage: string | undefined): ShadowRecord[] {
  return shadowFiles(lineage).flatMap((path) => entriesIn(path, shadowRecord, "Delete the line."));
}

export function clearShadowRecords(lineage: string | undefined): void {
  for (const path of shadowFiles(lineage)) rmSync(path, { force: true });
}
