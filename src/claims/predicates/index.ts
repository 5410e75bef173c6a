import * as z from "zod/mini";
import * as command from "./command-exit-code.ts";
import type { Definition } from "./definition.ts";
import * as dependency from "./dependency.ts";
import * as expiresAt from "./expires-at.ts";
import * as fileAbsent from "./file-absent.ts";
import * as fileChecksum from "./file-checksum.ts";
import * as fileExists from "./file-exists.ts";
import * as commitReachable from "./git-commit-reachable.ts";
import * as pathsUnchanged from "./git-paths-unchanged.ts";
import * as scriptExists from "./script-exists.ts";
import * as sqlResult from "./sql-result.ts";
import * as supersededBy from "./superseded-by.ts";
import * as symbol from "./symbol.ts";
import * as urlExists from "./url-exists.ts";
import * as urlUnchanged from "./url-unchanged.ts";

export const predicateSchema = z.discriminatedUnion(
  "type",
  [
    pathsUnchanged.schema,
    commitReachable.schema,
    fileChecksum.schema,
    fileExists.schema,
    fileAbsent.schema,
    urlUnchanged.schema,
    urlExists.schema,
    dependency.schema,
    expiresAt.schema,
    supersededBy.schema,
    command.schema,
    symbol.schema,
    scriptExists.schema,
    sqlResult.schema,
  ],
  { error: "is not a predicate of this version (stillholds predicates lists them)" },
);

/** A condition as portable JSON. `pin` holds the evidence, and is filled in by pinning. */
export type Predicate = z.infer<typeof predicateSchema>;
export type PredicateType = Predicate["type"];

const DEFINITIONS: { [Type in PredicateType]: Definition<Predicate> } = {
  git_paths_unchanged: pathsUnchanged.definition,
  git_commit_reachable: commitReachable.definition,
  file_checksum: fileChecksum.definition,
  file_exists: fileExists.definition,
  file_absent: fileAbsent.definition,
  url_etag: urlUnchanged.watching("a page is the same, asked by its ETag"),
  url_last_modified: urlUnchanged.watching("a page is the same, asked by its date"),
  url_content: urlUnchanged.watching("the text of a page, or one part of it, is the same"),
  url_exists: urlExists.definition,
  dependency_version: dependency.locked("a package keeps its versions in a lockfile"),
  dependency_exists: dependency.locked("a package is still in a lockfile, at any version"),
  expires_at: expiresAt.definition,
  superseded_by: supersededBy.definition,
  command_exit_code: command.definition,
  symbol_exists: symbol.declared("a file still defines a function, class or method"),
  symbol_unchanged: symbol.declared("a function, class or method has the pinned code"),
  script_exists: scriptExists.definition,
  sql_result: sqlResult.definition,
};

export const definitionOf = ({ type }: Pick<Predicate, "type">) => DEFINITIONS[type];

/**
 * A predicate in a few words.
 *
 * @example describePredicate({ type: "file_exists", path: "go.mod" }) // "file_exists go.mod"
 */
export const describePredicate = (predicate: Predicate) =>
  `${predicate.type} ${definitionOf(predicate).describe(predicate)}`;

/**
 * Every predicate, with what it proves and when it cannot tell.
 *
 * @example listPredicates().map(({ type }) => type) // ["git_paths_unchanged", …]
 */
export const listPredicates = () =>
  Object.entries(DEFINITIONS).map(([type, { holdsWhile, unknownWhen }]) => ({
    type,
    holdsWhile,
    unknownWhen,
  }));
