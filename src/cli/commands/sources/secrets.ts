import { UsageError } from "../../io/errors.ts";

export function secretIn(variable: string | undefined): string | undefined {
  return variable && fromEnvironment(variable);
}

/** Secrets come from the environment, since arguments show in process lists and shell history. */
export function fromEnvironment(variable: string): string {
  const value = process.env[variable]?.trim();
  if (value) return value;
  // What was typed may be the secret itself.
  const named = /^[A-Z_][A-Z0-9_]*$/.test(variable) ? variable : "named";
  throw new UsageError(
    `The environment variable ${named} is not set. Give its name, not its value.`,
  );
}
