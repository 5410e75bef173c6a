import type { Context } from "../context.ts";
import type { Verdict } from "../verdict.ts";
import type { Typed } from "./flags.ts";

/** One kind of predicate. Whatever `check` throws counts as UNKNOWN. */
export interface Definition<P extends { type: string }> {
  /** One entry for each `type` that the schema accepts. */
  holdsWhile: Record<P["type"], string>;
  unknownWhen: string;
  /**
   * What the answer follows: the repository's files, the world outside it, or something that
   * cannot be replayed at another commit.
   */
  follows: "files" | "world" | "opaque";
  /** The option that must be on before it runs, and before a model may add it. */
  permission?: "allowCommands" | "allowSql";
  typed: Typed;
  /** The evidence, in a few words. */
  describe(predicate: P): string;
  /** Records the evidence as it is now. Absent where there is nothing to record. */
  pin?(predicate: P, context: Context): Promise<P>;
  /** It can be checked without a pin too. */
  pinIsOptional?: true;
  check(predicate: P, context: Context): Promise<Verdict>;
  /** Whether pinning the same evidence again would give another digest. */
  hasOlderPin?(predicate: P): boolean;
}

export function pinOf<T>({ pin }: { pin?: T }): T {
  if (pin === undefined) throw new Error("the evidence was never pinned");
  return pin;
}

export const nothingMatches = (pattern: string) =>
  new Error(`${pattern} matches no file (paths start at the repository's root)`);

/** Names a few things, and counts the rest. */
export function some(names: readonly string[]): string {
  const shown = names.slice(0, 3).join(", ");
  return names.length > 3 ? `${shown} and ${names.length - 3} more` : shown;
}
