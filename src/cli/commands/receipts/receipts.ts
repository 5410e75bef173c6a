import type { Command } from "commander";
import { Stillholds } from "#client/stillholds.ts";
import { lineageOption } from "../../io/options.ts";
import { printJson } from "../../io/output.ts";
import { connect, lineageOf } from "../../io/service.ts";

export function getCommand(command: Command): void {
  command
    .arguments("<attempt>")
    .description("Print an attempt's receipt as JSON")
    .addOption(lineageOption())
    .action(async (id, options) =>
      printJson({ receipt: await lineageOf(options).attempts.receipt(id) }),
    );
}

export function getAttestationCommand(command: Command): void {
  command
    .arguments("<attempt>")
    .description("Print an attempt's attestation as JSON")
    .addOption(lineageOption())
    .action(async (id, options) =>
      printJson({ attestation: await lineageOf(options).attempts.attestation(id) }),
    );
}

/** The keys are public, so this needs no STILLHOLDS_KEY. */
export function keysCommand(command: Command): void {
  command
    .description("Print the service's public keys as JSON, to save for verify")
    .action(async () => printJson(await new Stillholds().adapters.signingKeys()));
}

export function rotateCommand(command: Command): void {
  command
    .description("Have the service sign with a new key, and print all its public keys")
    .action(async () => printJson(await connect().adapters.rotateSigningKey()));
}
