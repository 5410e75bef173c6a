import type { Command } from "commander";
import { parseDuration } from "../duration.ts";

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
    .action(async (url, options) => (await import("./target-verify.ts")).run(url, options));
}
