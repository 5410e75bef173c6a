import type { Command } from "commander";
import type { Lineage } from "#client/index.ts";
import type { Evidence, Read } from "#core/schemas/lease.ts";
import { givenJson, jsonOf, sourceFactOf } from "../../io/arguments.ts";
import { UsageError } from "../../io/errors.ts";
import { repeated } from "../../io/options.ts";

export interface ReadOptions {
  read?: string[];
  readSource?: string[];
  readValue?: string[];
  readSourceValue?: string[];
  readFile?: string[];
  authority?: string;
  readAt?: string;
}

export const withReads = (command: Command): Command =>
  command
    .option("--read <key=version>", "a version that you have just read (repeatable)", repeated)
    .option("--read-source <source/key=version>", "the same, for a source's fact", repeated)
    .option("--read-value <key=json>", "a value that you have just read (repeatable)", repeated)
    .option("--read-source-value <source/key=json>", "the same, for a source's fact", repeated)
    .option("--read-file <key=file>", "a value that you have just read, in a JSON file", repeated)
    .option(
      "--authority <name>",
      "for a revalidated lease: vouch for a fresh read as this authority",
    )
    .option("--read-at <time>", "with --authority: when that read began, in RFC 3339");

/** The evidence that a `revalidated` lease needs, if the flags give it. */
export async function evidenceOf(
  { leases }: Lineage,
  leaseId: string,
  { authority, readAt }: ReadOptions,
): Promise<Evidence | undefined> {
  if (authority === undefined && readAt === undefined) return undefined;
  // The read came before this command, so only the caller knows how old it is.
  if (authority === undefined || readAt === undefined)
    throw new UsageError("--authority and --read-at go together.");
  return { ...leases.evidence(await leases.get(leaseId), authority), observedAt: readAt };
}

export async function readsOf(options: ReadOptions): Promise<Read[]> {
  const pairs = (texts: string[] | undefined, form: string) =>
    (texts ?? []).map((text) => pairOf(text, form));
  const reads: Read[] = [
    ...pairs(options.read, "KEY=VERSION").map(([key, version]) => ({ key, version })),
    ...pairs(options.readSource, "KEY=VERSION").map(([name, version]) => ({
      ...sourceFactOf(name),
      version,
    })),
    ...pairs(options.readValue, "KEY=JSON").map(([key, text]) => ({
      key,
      value: jsonOf(text, `--read-value ${key}`),
    })),
    ...pairs(options.readSourceValue, "KEY=JSON").map(([name, text]) => ({
      ...sourceFactOf(name),
      value: jsonOf(text, `--read-source-value ${name}`),
    })),
  ];
  for (const [key, file] of pairs(options.readFile, "KEY=FILE"))
    reads.push({ key, value: await givenJson("read", undefined, file) });
  return reads;
}

function pairOf(text: string, form: string): [key: string, rest: string] {
  const [, key, rest] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key && rest) return [key, rest];
  throw new UsageError(`${JSON.stringify(text)} must be written ${form}.`);
}
