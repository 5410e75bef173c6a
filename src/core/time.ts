/** Milliseconds since 1970 as RFC 3339. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}

/** As {@link timestamp}, for a time that may not be set. */
export function optionalTimestamp(ms: number | null | undefined): string | undefined {
  return ms === null || ms === undefined ? undefined : timestamp(ms);
}
