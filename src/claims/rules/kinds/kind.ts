import type { Predicate } from "../../predicates/index.ts";
import type { ShellCommand } from "../reading/commands.ts";
import type { Mention, Reference } from "../reading/reference.ts";
import type { Sentence } from "../reading/sentences.ts";
import type { Repository } from "../repository/repository.ts";

export interface CodeBlock {
  lines: Sentence[];
  /** In lower case, and empty if the block names none. */
  language: string;
  /** The text of the whole file, in which each line has its indentation. */
  source: string;
}

/** Why a name is dead or wrong. */
export interface Fault {
  /** A fault that is only likely is listed as doubtful. */
  certain: boolean;
  /** Completes "the path lib/kiln.rb …". */
  problem: string;
  /** The name in full, where the rules file gives only a part of it. */
  name?: string;
  was?: string;
  commit?: string;
  /** What it is called now, or what was probably meant. */
  suggestion?: string;
  /** What to write in its place. Given only when that is beyond doubt. */
  replacement?: string;
}

/** One kind of reference: where rules files write it, and how to tell whether it is alive. */
export interface Kind {
  /** What a finding calls it. */
  noun:
    | "path"
    | "script"
    | "symbol"
    | "package"
    | "anchor"
    | "variable"
    | "flag"
    | "module"
    | "version"
    | "url";
  /** Reads a span of inline code. */
  inCode?(code: string): Reference[];
  inLink?(target: string): Reference[];
  /** Reads a sentence. `prose` is `text` without its code and links. */
  inProse?(prose: string, text: string): Reference[];
  inCommand?(command: ShellCommand): Reference[];
  inBlock?(block: CodeBlock): Reference[];
  /** The words that `judge` will look up in the code, so that one pass can find them all. */
  words?(mention: Mention): string[];
  /** Whether `judge` needs every file that has those words, and not only to know that one does. */
  locates?(mention: Mention): boolean;
  /** Nothing, if the name is alive or is no name of this repository. Throws if it cannot look. */
  judge?(mention: Mention, repository: Repository): Promise<Fault | undefined>;
  /** A predicate that holds while the name exists, or the reason why there is none. */
  propose?(mention: Mention, repository: Repository): Promise<Predicate | string>;
}

export const NOT_FOUND = "not found in the repository";

/** The fault of a name that history shows being removed. */
export function removed(
  { commit, path }: { commit?: string; path: string },
  what: string,
  certain: boolean,
): Fault {
  const when = commit ? `commit ${commit.slice(0, 12)}` : "an uncommitted change";
  return { certain, problem: `no longer exists: ${when} ${what}`, was: path, commit };
}
