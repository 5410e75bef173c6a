import type { Command } from "commander";
import { headerProblem } from "#core/fencing/registration.ts";
import { UsageError } from "./errors.ts";

export interface CredentialOptions {
  credentialEnv?: string;
  credentialHeader: string;
}

export function withCredential(command: Command, help: string): Command {
  return command
    .option("--credential-env <name>", help)
    .option("--credential-header <name>", "the header that carries it", "Authorization");
}

/** The header for a target. Its value comes from the environment, because arguments show in the list of processes. */
export function credential({
  credentialEnv,
  credentialHeader,
}: CredentialOptions): Record<string, string> {
  if (credentialEnv === undefined) return {};
  const value = process.env[credentialEnv]?.trim();
  if (!value) {
    throw new UsageError(
      "The variable that --credential-env names is not set. Give its name, not the credential.",
    );
  }
  const problem = headerProblem(credentialHeader, value);
  if (problem) throw new UsageError(`Cannot send the credential: ${problem}.`);
  return { [credentialHeader]: value };
}
