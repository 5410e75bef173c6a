/** Logs a failure as one JSON line. */
export function logError(event: string, error: unknown, fields: Record<string, string> = {}): void {
  // drizzle's own message lists the statement's parameters, which hold users' data.
  const root = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const message = root instanceof Error ? (root.stack ?? root.message) : String(root);
  console.error(JSON.stringify({ level: "error", event, ...fields, error: message }));
}

/** Logs one JSON line. The fields must hold no secret, and nothing from a request's body. */
export function logInfo(event: string, fields: Record<string, string | number | undefined>): void {
  console.log(JSON.stringify({ level: "info", event, ...fields }));
}
