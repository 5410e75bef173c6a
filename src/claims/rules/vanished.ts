import { resolveBase } from "../base.ts";
import { type Context, withContext } from "../context.ts";
import { Files } from "../files.ts";
import { Tree } from "../git/tree.ts";
import { type Judged, judge, type UncheckedName } from "./judge.ts";
import type { Kind } from "./kinds/kind.ts";
import type { ScanOptions } from "./propose.ts";
import { type RulesDocument, readCommitted, readRules } from "./reading/documents.ts";
import { mentionsIn } from "./reading/mentions.ts";

export interface RulesCheckOptions extends ScanOptions {
  /** Doubtful findings fail the check too. */
  strict?: boolean;
  /** Findings that this ref has as well do not fail the check. */
  base?: string;
}

/** A name in a rules file that is dead or wrong. */
export interface VanishedName {
  name: string;
  kind: Exclude<Kind["noun"], "url">;
  path: string;
  line: number;
  /** Its sentence. */
  text: string;
  /** What is wrong, as a sentence. */
  message: string;
  /** The file that it was, or that defined it. Empty if none is known. */
  was: string;
  /** The commit that removed it. Absent if none is known, or the removal is not committed yet. */
  commit?: string;
  /** What it is called now, or what was probably meant. */
  suggestion?: string;
  /** Whether `fixRules` would rewrite it. */
  fixable: boolean;
}

/** What `stillholds scan-rules --check --json` prints. */
export interface RulesReport {
  /** False when the command line would not exit 0. */
  ok: boolean;
  files: string[];
  /** Certain. These fail the check. */
  vanished: VanishedName[];
  /** Likely. These fail only a strict check. */
  doubtful: VanishedName[];
  /** With `base`: the findings that are there too. */
  preexisting: VanishedName[];
  /** Names that could not be looked up. These fail the check. */
  unchecked: UncheckedName[];
  /** History is missing, so less is certain. */
  shallow: boolean;
}

export function describe({ mention, fault }: Judged): VanishedName {
  const { kind, file: path, line, sentence } = mention;
  const { name = mention.name, problem, was = "", commit, suggestion, replacement } = fault;
  const moved = problem.startsWith("no longer");
  const hint = moved ? `. It is now ${suggestion}` : `. Did you mean ${suggestion}?`;
  return {
    name,
    kind: kind.noun === "url" ? "path" : kind.noun,
    path,
    line,
    text: sentence.text,
    message: `the ${kind.noun} ${name} ${problem}${suggestion ? hint : ""}`,
    was,
    commit,
    suggestion,
    fixable: fault.certain && replacement !== undefined,
  };
}

/** The findings that the base has too, each as many times as it has them. */
async function alsoAt(base: string, faults: Judged[], context: Context): Promise<Set<Judged>> {
  const tree = await Tree.at(context.git, base);
  const names = new Set(faults.map(({ mention }) => mention.name));
  const paths = [...new Set(faults.map(({ mention }) => mention.file))];
  const documents = await readCommitted(tree, paths);
  const mentions = documents.flatMap(mentionsIn).filter(({ name }) => names.has(name));
  const old = (await judge(mentions, new Files(tree, false), context)).faults;
  const excused = new Set<Judged>();
  // Unchanged sentences are paired first, so that a new use of an old dead name is the one to fail.
  for (const sameSentence of [true, false]) {
    for (const each of faults.filter((fault) => !excused.has(fault))) {
      const { name, file, sentence } = each.mention;
      const at = old.findIndex(
        ({ mention }) =>
          mention.name === name &&
          (mention.file === file || !tree.get(file)) &&
          (!sameSentence || mention.sentence.text === sentence.text),
      );
      if (at >= 0 && old.splice(at, 1)) excused.add(each);
    }
  }
  return excused;
}

/** The check of some rules files, with the faults behind its report. */
export async function runRulesCheck(
  documents: RulesDocument[],
  options: RulesCheckOptions,
  context: Context,
): Promise<{ report: RulesReport; faults: Judged[] }> {
  const files = await context.files();
  files.tree.assertListed();
  const base = options.base === undefined ? undefined : await resolveBase(options.base, context);
  const { faults, unchecked, shallow } = await judge(
    documents.flatMap(mentionsIn),
    files,
    context,
    base,
  );
  if (shallow) {
    options.onNote?.(
      "This clone is shallow, so names are judged from HEAD alone, and more of the findings are only doubtful.",
    );
  }
  const excused =
    base && faults.length > 0 ? await alsoAt(base, faults, context) : new Set<Judged>();
  const fresh = faults.filter((each) => !excused.has(each));
  const vanished = fresh.filter(({ fault }) => fault.certain).map(describe);
  const doubtful = fresh.filter(({ fault }) => !fault.certain).map(describe);
  const report: RulesReport = {
    ok: vanished.length + unchecked.length + (options.strict ? doubtful.length : 0) === 0,
    files: documents.map(({ path }) => path),
    vanished,
    doubtful,
    preexisting: [...excused].map(describe),
    unchecked,
    shallow,
  };
  return { report, faults: fresh };
}

export function checkRules(options: RulesCheckOptions = {}): Promise<RulesReport> {
  return withContext(options, async (context) => {
    // Git lists the tree while the rules files are found and parsed.
    const [documents] = await Promise.all([readRules(context, options.file), context.files()]);
    return (await runRulesCheck(documents, options, context)).report;
  });
}
