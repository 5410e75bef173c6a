import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import type { Context } from "./context.ts";
import { cachePer } from "./memo.ts";
import { onePath } from "./predicates/fields.ts";
import type { Sentence } from "./rules/reading/sentences.ts";
import type { Source } from "./store/record.ts";
import { isProse } from "./text.ts";

export function describeSource(source: Source | undefined): string | undefined {
  if (!source?.path) return source?.label;
  return source.line ? `${source.path}:${source.line}` : source.path;
}

/** `CLAUDE.md:8` and `CLAUDE.md:8-10` are places. Anything else is a label. */
function parseSource(text: string, root: string): Source {
  const [, name = text, line] = /^(.+):([1-9]\d{0,8})(?:-\d+)?$/.exec(text) ?? [];
  const path = onePath.safeParse(name).data;
  if (path && line && !name.includes(":")) return { path, line: Number(line) };
  return path && existsSync(join(root, path)) ? { path } : { label: text };
}

const documents = cachePer<Sentence[]>();

/** Completes a source with the sentence that it points at. */
export async function pinSource(
  given: string | Source | undefined,
  text: string,
  context: Context,
): Promise<Source | undefined> {
  const source = typeof given === "string" ? parseSource(given, context.root) : given;
  if (!source?.path || source.quote || !isProse(source.path)) return source;
  const { path, line } = source;
  const { readSentences, sentenceFor } = await import("./rules/place.ts");
  const sentences = documents(context, path, () => readSentences(context.root, path));
  const sentence = sentenceFor(sentences, text, line);
  if (sentence && sentence.text.length <= CLAIM_LIMITS.textChars) {
    return { path, line: line ?? sentence.line, quote: sentence.text };
  }
  context.options.onNote?.(
    `No sentence was found at ${describeSource(source)}, so the claim cannot follow it when it moves.`,
  );
  return source;
}
