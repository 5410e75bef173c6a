import type { Sentence } from "./sentences.ts";

/** A name, as a kind of reference reads it from a piece of a rules file. */
export interface Reference {
  name: string;
  /** How the file spells it, if not as `name`. */
  written?: string;
  /**
   * `firm`: the syntax says that it is meant to exist, as in a link. `faint`: it may well be no
   * name of this repository, so only history can show that it is dead.
   */
  weight?: "firm" | "faint";
  /** The folder that a `cd` or an option chose, from the rules file's own. */
  folder?: string;
  /** What it belongs to: the program that runs a script, or the module that a name comes from. */
  owner?: string;
  /** The workspace that an option such as `--filter` chose. */
  workspace?: string;
  /** The line of a code block that it is on, for a kind that reads whole blocks. */
  sentence?: Sentence;
}

/** A reference in its place. */
export interface Mention extends Reference {
  written: string;
  file: string;
  line: number;
  sentence: Sentence;
  /** Paths that are named near it. It may be relative to one of them. */
  nearby: string[];
  /** The text of the file around it. */
  passage: string;
  /** The wording gives it as an example, which need not exist. */
  example: boolean;
  /** Its file may be written for any project, as skills often are. */
  general?: boolean;
  /** Why it is no name to watch, whatever the repository holds. */
  skip?: string;
}
