import type { LookOptions } from "#claims/context.ts";
import { printable } from "#claims/errors.ts";
import { parsePredicates } from "#claims/input.ts";
import { listPredicates, type Predicate } from "#claims/predicates/index.ts";
import { parseJson } from "#core/json.ts";
import { timestamp } from "#core/time.ts";
import { parseDuration } from "../../io/duration.ts";
import { UsageError } from "../../io/errors.ts";
import { fromRoot } from "./paths.ts";

interface EvidenceFlags {
  evidence?: string[];
  package?: string[];
  lockfile?: string;
  url?: string[];
  selector?: string;
  pointer?: string;
  commit?: string;
  ref?: string;
  script?: string;
  claim?: string;
  exitCode?: number;
  query?: string;
  connection?: string;
  timeout?: number;
}

export interface AuthorFlags extends EvidenceFlags, LookOptions {
  while?: string;
  expires?: string;
  predicate?: string[];
  dependsOn?: string[];
  source?: string;
  confidence?: number;
  json?: boolean;
}

/** The flags that a predicate reads, how it is typed, and its fields from those flags. */
type Builder = [
  reads: (keyof EvidenceFlags)[],
  usage: string,
  build: (flags: EvidenceFlags, command: string[]) => object[] | undefined,
];

const optionalPath = (path?: string) => (path === undefined ? undefined : fromRoot(path));
const eachPath = ({ evidence }: EvidenceFlags) =>
  evidence?.map((path) => ({ path: fromRoot(path) }));

function named(field: string, evidence: string[] | undefined): object[] | undefined {
  const parts = evidence?.map((each) => /^(.+?\.\w+|[^#]+)#(.+)$/.exec(each));
  if (!parts?.every((each) => each !== null)) return undefined;
  return parts.map(([, path = "", name]) => ({ path: fromRoot(path), [field]: name }));
}

const BUILDERS: [RegExp, Builder][] = [
  [
    /^git_paths/,
    [
      ["evidence"],
      "--evidence GLOB",
      ({ evidence }) => evidence && [{ paths: evidence.map(fromRoot) }],
    ],
  ],
  [
    /^git_commit/,
    [
      ["commit", "ref"],
      "--commit COMMIT",
      ({ commit, ref }) => (commit ? [{ commit, ref }] : undefined),
    ],
  ],
  [/^file_/, [["evidence"], "--evidence PATH", eachPath]],
  [
    /^symbol_/,
    [["evidence"], "--evidence 'PATH#NAME'", ({ evidence }) => named("symbol", evidence)],
  ],
  [
    /^url_/,
    [
      ["url", "selector", "pointer"],
      "--url URL",
      ({ url, selector, pointer }) =>
        url?.map((each) => ({
          url: each,
          ...(selector !== undefined && { selector }),
          ...(pointer !== undefined && { pointer }),
        })),
    ],
  ],
  [
    /^dependency_/,
    [
      ["package", "lockfile"],
      "--package NAME",
      (flags) =>
        flags.package?.map((name) => ({ package: name, lockfile: optionalPath(flags.lockfile) })),
    ],
  ],
  [
    /^script_/,
    [
      ["script", "evidence"],
      "--script NAME",
      (flags) =>
        flags.script
          ? (eachPath(flags) ?? [{}]).map((place) => ({ ...place, name: flags.script }))
          : named("name", flags.evidence),
    ],
  ],
  [
    /^superseded_/,
    [
      ["evidence", "claim"],
      "--evidence PATH or --claim ID",
      (flags) =>
        flags.claim ? [{ claim: flags.claim }, ...(eachPath(flags) ?? [])] : eachPath(flags),
    ],
  ],
  [
    /^command_/,
    [
      ["exitCode", "timeout"],
      "the command after --",
      ({ exitCode, timeout }, command) =>
        command.length > 0 ? [{ command, exitCode, timeoutMs: timeout }] : undefined,
    ],
  ],
  [
    /^sql_/,
    [
      ["query", "connection", "timeout"],
      "--query SQL",
      ({ query, connection, timeout }) =>
        query ? [{ query, connection, timeoutMs: timeout }] : undefined,
    ],
  ],
];

const EVIDENCE_FLAGS = [...new Set(BUILDERS.flatMap(([, [reads]]) => reads))];
const spelled = (flag: string) => `--${flag.replace(/[A-Z]/g, (char) => `-${char.toLowerCase()}`)}`;

function mainPredicates(flags: AuthorFlags, command: string[]): object[] {
  const type = flags.while ?? "git_paths_unchanged";
  if (!listPredicates().some((known) => known.type === type)) {
    throw new UsageError(`There is no predicate "${printable(type)}". Run stillholds predicates.`);
  }
  if (command.length > 0 && type !== "command_exit_code") {
    const extra = printable(command.slice(0, 3).join(" "));
    throw new UsageError(`Too many arguments (${extra}). Put the text and each glob in quotes.`);
  }
  const given = EVIDENCE_FLAGS.filter((flag) => flags[flag] !== undefined);
  const [reads, usage, build]: Builder = BUILDERS.find(([pattern]) => pattern.test(type))?.[1] ?? [
    [],
    "--expires WHEN",
    () => (flags.expires ? [] : undefined),
  ];
  const unused = given.find((flag) => !reads.includes(flag));
  if (unused)
    throw new UsageError(
      `${spelled(unused)} does not go with ${type}. Choose the predicate with --while.`,
    );
  if (!flags.while && given.length === 0) return [];
  const fields = build(flags, command);
  if (!fields) throw new UsageError(`${type} needs ${usage}.`);
  return fields.map((each) => ({ type, ...each }));
}

function deadline(when: string): string {
  if (!/^[\d.]+(ms|s|m|h|d)$/.test(when)) return when;
  try {
    return timestamp(Date.now() + parseDuration(when));
  } catch {
    throw new UsageError("--expires needs a date, or a duration above zero such as 90d.");
  }
}

/** The predicates that the flags of `add` or `revalidate` describe. */
export function predicatesFrom(flags: AuthorFlags, command: string[]): Predicate[] {
  return parsePredicates([
    ...mainPredicates(flags, command),
    ...(flags.expires === undefined ? [] : [{ type: "expires_at", at: deadline(flags.expires) }]),
    ...(flags.predicate ?? []).map((text) => parseJson(text)),
  ]);
}
