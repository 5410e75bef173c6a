import type { ErrorCode } from "../client/error.ts";

/** Not `instanceof`: the user's client comes from another bundle, with its own copy of the class. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return (
    error instanceof Error &&
    error.name === "StillholdsError" &&
    "code" in error &&
    codes.some((code) => code === error.code)
  );
}
