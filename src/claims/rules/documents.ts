import { posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import type { Context } from "../context.ts";
import { readInside, realPath } from "../disk.ts";
import { ClaimError, messageOf } from "../errors.ts";
import { type Sentence, sentencesOf } from "./sentences.ts";

export interface RulesDocument {
  /** With symlinks resolved, so that each sentence has one home. */
  path: string;
  text: string;
  sentences: Sentence[];
}

const RULES_FILE =
  /(^|\/)((CLAUDE(\.local)?|AGENTS)\.md|\.cursorrules|\.(cursor|claude)\/rules\/.+\.mdc?|\.github\/(copilot-instructions|instructions\/.+\.instructions)\.md)$/;
/** These are looked for on disk too, since people keep their own out of git. */
const AT_ROOT = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".cursorrules"];

export function readDocument(root: string, given: string): RulesDocument {
  try {
    const path = realPath(root, given);
    const bytes = path === undefined ? undefined : readInside(root, path);
    if (path === undefined || !bytes) throw new Error("there is no such file");
    const text = decodeText(bytes);
    return { path, text, sentences: sentencesOf(text, path) };
  } catch (error) {
    throw new ClaimError("evidence_unusable", `Cannot read ${given}: ${messageOf(error)}.`);
  }
}

/** The real path of a file, unless it is missing or leads out of the repository. */
export function homeOf(root: string, path: string): string | undefined {
  try {
    return realPath(root, path);
  } catch {
    return undefined;
  }
}

/** The Markdown files of this repository that a sentence pulls in with `@path`. */
export function importsOf(root: string, from: string, sentence: Sentence): string[] {
  if (sentence.block.kind === "code") return [];
  const prose = sentence.text.replace(/`[^`]*`/g, "");
  return [...prose.matchAll(/(?<!\S)@([^\s~/]\S*\.(?:md|mdc|markdown))\b/gi)].flatMap(
    ([, name = ""]) => homeOf(root, posix.join(posix.dirname(from), name)) ?? [],
  );
}

async function discover(context: Context): Promise<string[]> {
  const { work } = await context.uncommitted();
  const listed = work.tree.entries.map(({ path }) => path).filter((path) => RULES_FILE.test(path));
  return [...AT_ROOT, ...listed].flatMap((path) => homeOf(context.root, path) ?? []);
}

/** The given rules files, or all that the repository has, with those they import, each once. */
export async function readRules(context: Context, given?: string): Promise<RulesDocument[]> {
  const { root } = context;
  const paths = new Set(given ? [readDocument(root, given).path] : await discover(context));
  const limit = paths.size + CLAIM_LIMITS.includedFiles;
  const documents: RulesDocument[] = [];
  for (const path of paths) {
    const document = readDocument(root, path);
    documents.push(document);
    for (const other of document.sentences.flatMap((each) => importsOf(root, path, each))) {
      paths.add(other);
    }
    if (paths.size > limit) {
      const message = `The rules import more than ${CLAIM_LIMITS.includedFiles} files.`;
      throw new ClaimError("evidence_unusable", `${message} Scan them one at a time.`);
    }
  }
  return documents;
}
