/** A flag of `stillholds add`. Predicates that share a flag must share the object. */
export interface Flag {
  /** As the help shows it: `--url <url>`. */
  usage: string;
  help: string;
  /** Without this, the flag takes one text. A duration is read as milliseconds. */
  takes?: "nothing" | "list" | "number" | "duration";
}

/** What was typed on the command line. */
export interface Given {
  text(flag: Flag): string | undefined;
  number(flag: Flag): number | undefined;
  list(flag: Flag): string[];
  /** A typed path, as one from the repository's root. */
  fromRoot(path: string): string;
  /** The words after `--`. */
  command: string[];
}

/** How a predicate is typed on the command line. */
export interface Typed {
  flags: Flag[];
  takesCommand?: boolean;
  /** What to ask for when `build` gives nothing. */
  needs: string;
  /** The fields of each predicate that the flags describe. The schema checks them afterwards. */
  build(given: Given): object[];
}

export const EVIDENCE: Flag = {
  usage: "--evidence <path>",
  help: "a path, a quoted glob, or PATH#NAME (repeatable)",
  takes: "list",
};
export const TIMEOUT: Flag = {
  usage: "--timeout <duration>",
  help: "for a command or a query (default: 30s)",
  takes: "duration",
};

/** One predicate for each `--evidence PATH`. */
export const eachPath: Typed = {
  flags: [EVIDENCE],
  needs: "--evidence PATH",
  build: (given) => given.list(EVIDENCE).map((path) => ({ path: given.fromRoot(path) })),
};

/** Each `--evidence PATH#NAME`, with the name in `field`. Nothing, if one of them has no name. */
export function eachNamed(field: string, given: Given): object[] {
  const parts = given.list(EVIDENCE).map((each) => /^(.+?\.\w+|[^#]+)#(.+)$/.exec(each));
  if (!parts.every((each) => each !== null)) return [];
  return parts.map(([, path = "", name]) => ({ path: given.fromRoot(path), [field]: name }));
}
