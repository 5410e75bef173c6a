import { parse, YAMLError } from "yaml";
import { UsageError } from "./errors.ts";
import { linesOf } from "./lines.ts";
import { all } from "./service.ts";

/** What a YAML file holds. JSON is YAML too. */
export async function documentIn(file: string): Promise<unknown> {
  const text = (await all(linesOf(file))).join("\n");
  try {
    return parse(text, { merge: true, logLevel: "error" });
  } catch (error) {
    if (!(error instanceof YAMLError || error instanceof ReferenceError)) throw error;
    const [why] = error.message.split(/:?\n/);
    throw new UsageError(`${file} is neither YAML nor JSON: ${why}.`);
  }
}

/** What to add to a refusal that may come of a template which YAML took for an object. */
export const bracesHint = (refusal: string): string =>
  refusal.includes("expected string, received object")
    ? " In YAML, a text that starts with { needs quotes."
    : "";
