import { join, posix } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { decodeText } from "#shared/text.ts";
import type { Context } from "../../context.ts";
import { lstatIfPresent, readInside, realPath } from "../../disk.ts";
import { ClaimError, messageOf } from "../../errors.ts";
import type { Tree } from "../../git/tree.ts";
import { type Sentence, sentencesOf } from "./sentences.ts";

export interface RulesDocument {
  /** With symlinks resolved, so that each sentence has one home. */
  path: string;
  text: string;
  sentences: Sentence[];
}

/** Each is matched in any folder. */
const RULES_FILES = [
  /(CLAUDE|AGENTS?|GEMINI|QWEN|WARP|CRUSH)(\.(local|override))?\.md/,
  /SKILL\.md/,
  /\.(cursor|windsurf|cline|roo|)rules|\.goosehints/,
  /\.(cursor|claude|windsurf|roo|kilocode|continue|augment|amazonq|trae|agents?|aiassistant)\/rules[\w-]*\/.+\.mdc?/,
  /(\.clinerules|\.kiro\/steering|\.openhands\/microagents)\/.+\.md/,
  /\.github\/(copilot-instructions|instructions\/.+\.instructions)\.md/,
  /\.junie\/guidelines\.md|\.gemini\/styleguide\.md/,
];
const RULES_FILE = new RegExp(`(^|/)(${RULES_FILES.map(({ source }) => source).join("|")})$`);
/** Rules files in these folders are about some other project. */
const BORROWED = /(^|\/)(node_modules|vendor|third[_-]party|(__)?fixtures(__)?|testdata)\//;
/** These are looked for on disk too, since people keep their own out of git. */
const AT_ROOT = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".cursorrules"];

/** `earlier` may hold a copy of the file, as each tool wants its own, and that is not parsed again. */
function parseDocument(path: string, bytes: Buffer, earlier: RulesDocument[] = []): RulesDocument {
  const text = decodeText(bytes);
  if (text.includes("\0"))
    throw new Error("it is not text, or is UTF-16 with no byte order mark. Save it as UTF-8");
  const copy = earlier.find(
    (each) => each.text === text && posix.extname(each.path) === ".md" && path.endsWith(".md"),
  );
  const sentences = copy?.sentences.map((each) => ({ ...each })) ?? sentencesOf(text, path);
  return { path, text, sentences };
}

/** These files and every rules file of a tree, as the tree has them. */
export async function readCommitted(
  tree: Tree,
  given: readonly string[],
): Promise<RulesDocument[]> {
  const listed = tree.entries.map(({ path }) => path).filter(isRulesFile);
  const documents: RulesDocument[] = [];
  for (const path of new Set([...given, ...listed])) {
    const entry = tree.get(path);
    if (entry?.kind === "file")
      documents.push(parseDocument(path, await tree.content(entry), documents));
  }
  return documents;
}

const isRulesFile = (path: string) => RULES_FILE.test(path) && !BORROWED.test(path);

export function readDocument(
  root: string,
  given: string,
  earlier?: RulesDocument[],
): RulesDocument {
  try {
    const path = realPath(root, given);
    const bytes = path === undefined ? undefined : readInside(root, path);
    if (path === undefined || !bytes) throw new Error("there is no such file");
    return parseDocument(path, bytes, earlier);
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
  const { git, root } = context;
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = git.isRepository ? (await git.records(listing)).filter(isRulesFile) : [];
  const homes = [...AT_ROOT, ...listed].flatMap((path) => homeOf(root, path) ?? []);
  return homes.filter((path) => lstatIfPresent(join(root, path))?.isFile());
}

/** The given rules files, or all that the repository has, with those they import, each once. */
export async function readRules(context: Context, given?: string): Promise<RulesDocument[]> {
  const { root } = context;
  const paths = new Set(given ? [readDocument(root, given).path] : await discover(context));
  const limit = paths.size + CLAIM_LIMITS.includedFiles;
  const documents: RulesDocument[] = [];
  for (const path of paths) {
    const document = readDocument(root, path, documents);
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
