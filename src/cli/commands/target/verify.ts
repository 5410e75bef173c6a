import { urlProblem } from "#core/fencing/registration.ts";
import { PROFILE } from "#core/fencing/wire.ts";
import { JsonError, parseJson } from "#core/json.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { type CredentialOptions, credential } from "../../io/credential.ts";
import { EXIT, UsageError } from "../../io/errors.ts";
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

export async function run(url: string, options: Options): Promise<void> {
  const verdicts = await judge(makeProbe(url, options));
  const broken = verdicts.filter(({ verdict }) => verdict === "broken").map(({ rule }) => rule);
  process.exitCode = broken.length > 0 ? EXIT.failed : EXIT.ok;
  if (options.json) {
    console.log(JSON.stringify({ profile: PROFILE, ok: broken.length === 0, rules: verdicts }));
    return;
  }
  for (const { rule, says, verdict, saw } of verdicts) {
    console.log(`${LABELS[verdict]} ${rule.padEnd(12)} ${says}`);
    if (saw) console.log(`${" ".repeat(21)}but ${saw}`);
  }
  console.log(
    broken.length > 0
      ? `\nBroken: ${broken.join(", ")}. The rules are in docs/wire-profile.md.`
      : "\nNo rule was seen broken. Crashes and retention cannot be checked from outside.",
  );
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
    effect: readEffect(options.effect),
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

function readEffect(text: string) {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new UsageError(`--effect: ${error.message}. Write it as '{"amount":1}'.`);
  }
}
