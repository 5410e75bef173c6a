import type { Command } from "commander";
import { parseDuration } from "../../io/duration.ts";

export function addFencingCommands(program: Command): void {
  program
    .command("target")
    .description("Work on endpoints that take fenced effects")
    .command("verify <url>")
    .description("Run the wire profile against a test endpoint. This makes real effects there.")
    .option("--effect <json>", "an effect that the endpoint accepts", "{}")
    .option("--operation <name>", "the operation to name", "verify")
    .option("--etag-url <url>", "where a GET gives the current ETag (default: the endpoint)")
    .option("--credential-env <name>", "the environment variable that holds the credential")
    .option("--credential-header <name>", "the header that carries it", "Authorization")
    .option("--timeout <duration>", "for each request (default: 5s)", parseDuration)
    .option("--json", "print the verdicts as JSON")
    .action(async (url, options) => (await import("../target/verify.ts")).run(url, options));

  const attempts = program.command("attempts").description("List and recover fenced attempts");
  const onAttempts = () => import("./attempts.ts");
  attempts
    .command("list")
    .description("List a lineage's attempts, or without --lineage all that need attention")
    .option("--lineage <name>")
    .option("--state <state>", "such as indeterminate")
    .option("--json", "print the attempts as JSON")
    .action(async (options) => (await onAttempts()).list(options));
  attempts
    .command("recover <id>")
    .description("Ask the target what became of an attempt. It never sends the effect again.")
    .requiredOption("--lineage <name>")
    .option("--credential-env <name>", "for an adapter in the client: the target's credential")
    .option("--credential-header <name>", "the header that carries it", "Authorization")
    .option("--json", "print the answer as JSON")
    .action(async (id, options) => (await onAttempts()).recover(id, options));
  attempts
    .command("dismiss <id>")
    .description("Stop an attempt that you have dealt with from asking for attention")
    .requiredOption("--lineage <name>")
    .requiredOption("--reason <text>")
    .option("--json", "print the attempt as JSON")
    .action(async (id, options) => (await onAttempts()).dismiss(id, options));

  const receipt = program.command("receipt").description("Fetch and check signed receipts");
  const onService = () => import("../receipts/receipts.ts");
  receipt
    .command("get <attempt>")
    .description("Print an attempt's receipt as JSON")
    .requiredOption("--lineage <name>")
    .action(async (id, options) => (await onService()).get(id, options));
  receipt
    .command("keys")
    .description("Print the service's public keys as JSON, to save for verify")
    .action(async () => (await onService()).keys());
  receipt
    .command("rotate")
    .description("Have the service sign with a new key, and print all its public keys")
    .action(async () => (await onService()).rotate());
  receipt
    .command("verify <file>")
    .description("Check a receipt offline, against public keys that you saved")
    .option("--keys <file>", "the keys to trust (default: the file in STILLHOLDS_RECEIPT_KEYS)")
    .option("--effect <file>", "also check that the receipt is for the effect in this JSON file")
    .option("--json", "print the verdict as JSON")
    .action(async (file, options) => (await import("../receipts/verify.ts")).run(file, options));
}
