import { JsonError, parseJson } from "#core/json.ts";
import { quote } from "#core/problem.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { FactRef } from "#core/schemas/observation.ts";
import { type Named, sentenceOf, type TextOf } from "#core/synced-claim.ts";
import { UsageError } from "./errors.ts";
import { linesOf } from "./lines.ts";

export function jsonOf(text: string, what: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new UsageError(`${what}: ${error.message}.`);
  }
}

/** The JSON of an option such as `--value`, or of the file that `--value-file` names. */
export async function givenJson(name: string, text?: string, file?: string): Promise<unknown> {
  if (file === undefined) return text === undefined ? undefined : jsonOf(text, `--${name}`);
  if (text !== undefined) throw new UsageError(`Give --${name} or --${name}-file, not both.`);
  const lines: string[] = [];
  for await (const line of linesOf(file)) lines.push(line);
  return jsonOf(lines.join("\n"), file);
}

/** The values of a JSON Lines file, each with its place for a message. Blank lines are passed over. */
export async function* jsonLinesOf(
  file: string,
): AsyncGenerator<{ value: unknown; place: string }> {
  let number = 0;
  for await (const line of linesOf(file)) {
    const place = `Line ${++number} of ${file}`;
    if (line.trim() !== "") yield { value: jsonOf(line, place), place };
  }
}

/** Splits `NAME@N` at its last `@`. */
export function numbered(text: string, form: string): [name: string, number: number] {
  const [, name, number] = /^(.+)@(\d{1,15})$/s.exec(text) ?? [];
  if (name) return [name, Number(number)];
  throw new UsageError(`${JSON.stringify(text)} must be written ${form}.`);
}

export function revisionOf(text: string): RevisionRef {
  const [id, revision] = numbered(text, "ID@REVISION, with the revision that you worked from");
  return { id, revision };
}

/** Splits `SOURCE/KEY` at its first slash, which no source's name holds. */
export function sourceFactOf(text: string): Required<FactRef> {
  const [, source, key] = /^([^/]+)\/(.+)$/s.exec(text) ?? [];
  if (source && key) return { source, key };
  throw new UsageError(`${JSON.stringify(text)} must start with SOURCE/KEY.`);
}

export const revisionLabel = ({ id, revision }: RevisionRef) => `${id}@${revision}`;

export const factLabel = ({ source, key }: FactRef) => (source ? `${source}/${key}` : key);

/** What follows the label of a claim's revision or fact. Other commands take the label, so it stays. */
export function sentenceAfter(named: Named, textOf: TextOf): string {
  const sentence = sentenceOf(named, textOf);
  return sentence === undefined ? "" : ` ${quote(sentence)}`;
}

export const wordedLabel = (ref: RevisionRef, textOf: TextOf) =>
  revisionLabel(ref) + sentenceAfter(ref, textOf);
