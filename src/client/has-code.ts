import type { ErrorCode } from "./error.ts";

/** Not `instanceof`: the client may come from another installed copy of the package. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return (
    error instanceof Error &&
    error.name === "StillholdsError" &&
    "code" in error &&
    codes.some((code) => code === error.code)
  );
}
