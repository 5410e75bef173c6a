import { posix } from "node:path";
import type { Predicate } from "../predicates/index.ts";
import type { ClaimRecord } from "../store/record.ts";

/** The part of its name that a sentence must hold, for a predicate that only says a name exists. */
export function nameIn(predicate: Predicate): string | undefined {
  switch (predicate.type) {
    case "file_exists":
      return posix
        .basename(predicate.path.replace(/\/\*\*$/, ""))
        .split(/[ .]/)
        .find(Boolean);
    case "script_exists":
      return predicate.name;
    case "symbol_exists":
      return predicate.symbol.split(".").at(-1);
    case "dependency_exists":
      return predicate.package;
    case "url_exists":
      return predicate.url;
    default:
      return undefined;
  }
}

/** Whether a claim says no more than that the things which its sentence names exist. */
export const isOnNames = ({ source, dependsOn, while: predicates }: ClaimRecord): boolean =>
  !dependsOn && predicates.every((each) => source?.quote?.includes(nameIn(each) ?? "\0"));

/** Whether a claim is as `scan-rules` makes them. Stores have no mark for it, so its shape tells. */
export const isScanned = (record: ClaimRecord): boolean =>
  record.text === record.source?.quote && isOnNames(record);
