import * as z from "zod/mini";
import * as command from "./command-exit-code.ts";
import * as configValue from "./config-value.ts";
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
import * as text from "./text.ts";
import * as urlExists from "./url-exists.ts";
import * as urlUnchanged from "./url-unchanged.ts";

/** Every predicate's file, in the order in which they are listed to users. */
const PREDICATES = [
  pathsUnchanged,
  commitReachable,
  fileChecksum,
  fileExists,
  fileAbsent,
  urlUnchanged,
  urlExists,
  dependency,
  expiresAt,
  supersededBy,
  command,
  symbol,
  scriptExists,
  text,
  configValue,
  sqlResult,
] as const;

const [first, ...rest] = PREDICATES;

export const predicateSchema = z.discriminatedUnion(
  "type",
  [first.schema, ...rest.map(({ schema }) => schema)],
  { error: "is not a predicate of this version (stillholds predicates lists them)" },
);

/** A condition as portable JSON. `pin` holds the evidence, and is filled in by pinning. */
export type Predicate = z.infer<typeof predicateSchema>;
export type PredicateType = Predicate["type"];

type OneType = Omit<Definition<Predicate>, "holdsWhile"> & { holdsWhile: string };

/** The definitions by `type`. */
export const DEFINITIONS: ReadonlyMap<string, OneType> = new Map(
  PREDICATES.flatMap(({ definition }) =>
    Object.entries(definition.holdsWhile).map(([type, holdsWhile]): [string, OneType] => [
      type,
      { ...definition, holdsWhile },
    ]),
  ),
);

export function definitionOf({ type }: Pick<Predicate, "type">): OneType {
  const definition = DEFINITIONS.get(type);
  if (!definition) throw new Error(`${type} is not a predicate of this version`);
  return definition;
}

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
  [...DEFINITIONS].map(([type, { holdsWhile, unknownWhen }]) => ({
    type,
    holdsWhile,
    unknownWhen,
  }));
