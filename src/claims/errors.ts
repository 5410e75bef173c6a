export type ClaimErrorCode =
  | "no_store"
  | "store_damaged"
  | "store_newer"
  | "store_busy"
  | "invalid_claim"
  | "evidence_unusable"
  | "claim_not_found"
  | "claim_final"
  | "dependency_cycle"
  | "base_unusable";

/** A refusal that the caller can mend. The store is as it was. */
export class ClaimError extends Error {
  override name = "ClaimError";
  constructor(
    readonly code: ClaimErrorCode,
    message: string,
  ) {
    super(printable(message));
  }
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message || (errnoOf(error) ?? error.name) : String(error);

export const errnoOf = (error: unknown) =>
  error instanceof Error && "code" in error ? String(error.code) : undefined;

const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a repository as one line that cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) =>
    "\n\r\t".includes(char) ? " " : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
