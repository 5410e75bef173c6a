import * as z from "zod";
import { Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { validate } from "#core/validate.ts";
import { UsageError } from "./errors.ts";
import { bracesHint, documentIn } from "./yaml.ts";

const mapping = z.record(z.string(), z.unknown());
/** An entry of a list carries its name. What `list --json` adds to it is passed over. */
const listed = z.looseObject({ name: z.string() }).transform(({ name, ...entry }) => {
  const { version: _version, updatedAt: _at, updatedBy: _by, ...terms } = entry;
  return [name, terms] as const;
});

/** The rules or adapters of a YAML or JSON file, by name. `check` throws a Refusal for a bad one. */
export async function namedIn<Terms>(
  file: string,
  noun: "rule" | "adapter",
  check: (given: unknown) => Terms,
): Promise<Map<string, Terms>> {
  const named = new Map<string, Terms>();
  for (const [name, given] of entriesOf(await documentIn(file), file, noun)) {
    if (named.has(name)) throw new UsageError(`${file} has two ${noun}s named ${name}.`);
    try {
      named.set(validate(field.name, name, "name"), check(given));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new UsageError(
        `${file}, ${noun} ${name}: ${error.message}${bracesHint(error.message)}`,
      );
    }
  }
  return named;
}

function entriesOf(document: unknown, file: string, noun: string): (readonly [string, unknown])[] {
  const plural = `${noun}s`;
  const wrapped = z.strictObject({ [plural]: z.unknown() });
  const entries = wrapped.safeParse(document).data?.[plural] ?? document;
  const list = z.array(listed).safeParse(entries);
  if (list.success) return list.data;
  const byName = mapping.safeParse(entries);
  if (byName.success && !(entries === document && plural in byName.data))
    return Object.entries(byName.data);
  throw new UsageError(
    `${file} must hold "${plural}" alone, with each ${noun} under its name or in a list with its "name". For no ${plural}, write "${plural}: {}".`,
  );
}
