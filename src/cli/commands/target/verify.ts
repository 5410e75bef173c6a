import type { Command } from "commander";
import { urlProblem } from "#core/fencing/registration.ts";
import { PROFILE } from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { jsonOf } from "../../io/arguments.ts";
import { type CredentialOptions, credential, withCredential } from "../../io/credential.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
import { jsonOption, parseDuration } from "../../io/options.ts";
import { show } from "../../io/output.ts";
import { Breach, Probe } from "./probe.ts";
import { RULES } from "./rules.ts";

interface Options extends CredentialOptions {
  effect: string;
  operation: string;
  etagUrl?: string;
  timeout?: number;
  json?: boolean;
}

interface Verdict {
  rule: string;
  says: string;
  verdict: "kept" | "broken" | "not_run";
  saw?: string;
}

const LABELS = { kept: "ok     ", broken: "BROKEN ", not_run: "not run" };

export function verifyCommand(command: Command): void {
  withCredential(command, "the environment variable that holds the credential")
    .arguments("<url>")
    .description("Run the wire profile against a test endpoint. This makes real effects there.")
    .option("--effect <json>", "an effect that the endpoint accepts", "{}")
    .option("--operation <name>", "the operation to name", "verify")
    .option("--etag-url <url>", "where a GET gives the current ETag (default: the endpoint)")
    .option("--timeout <duration>", "for each request (default: 5s)", parseDuration)
    .addOption(jsonOption())
    .action(verify);
}

async function verify(url: string, options: Options): Promise<void> {
  const verdicts = await judge(makeProbe(url, options));
  const broken = verdicts.filter(({ verdict }) => verdict === "broken").map(({ rule }) => rule);
  process.exitCode = broken.length > 0 ? EXIT.failed : EXIT.ok;
  const lines = () => [
    ...verdicts.flatMap(({ rule, says, verdict, saw }) => [
      `${LABELS[verdict]} ${rule.padEnd(12)} ${says}`,
      ...(saw ? [`${" ".repeat(21)}but ${saw}`] : []),
    ]),
    "",
    broken.length > 0
      ? `Broken: ${broken.join(", ")}. The rules are in docs/wire-profile.md.`
      : "No rule was seen broken. Crashes and retention cannot be checked from outside.",
  ];
  show(options, { profile: PROFILE, ok: broken.length === 0, rules: verdicts }, lines, 0);
}

async function judge(probe: Probe): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  let stopped = false;
  for (const { id: rule, says, basic = false, check } of RULES) {
    try {
      if (!stopped) await check(probe, await probe.etag());
      verdicts.push({ rule, says, verdict: stopped ? "not_run" : "kept" });
    } catch (error) {
      if (!(error instanceof Breach)) throw error;
      verdicts.push({ rule, says, verdict: "broken", saw: error.message });
      stopped = basic;
    }
  }
  return verdicts;
}

function makeProbe(url: string, options: Options): Probe {
  const { operation, etagUrl = url, timeout = FENCING_LIMITS.defaultTimeoutMs } = options;
  if (timeout > FENCING_LIMITS.timeoutMs) {
    throw new UsageError(`--timeout may be ${FENCING_LIMITS.timeoutMs / 1000}s at most.`);
  }
  return new Probe({
    url: checkedUrl(url),
    etagUrl: checkedUrl(etagUrl),
    effect: jsonOf(options.effect, "--effect"),
    operation,
    headers: credential(options),
    timeoutMs: timeout,
  });
}

function checkedUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text).href : text;
  const problem = urlProblem(url);
  if (problem) throw new UsageError(`Cannot use that address: ${problem}.`);
  return url;
}
