/** A failure that the person at the terminal can mend. It is printed without a stack. */
export class UsageError extends Error {
  override name = "UsageError";
}

export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;
