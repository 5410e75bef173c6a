import { printable } from "#claims/errors.ts";
import { Stillholds } from "#client/stillholds.ts";
import { type Attempt, type AttemptState, isOpen } from "#core/fencing/attempt.ts";
import { type CredentialOptions, credential } from "../../io/credential.ts";
import { EXIT, UsageError } from "../../io/errors.ts";

interface Options {
  lineage: string;
  json?: boolean;
}

function line({
  id,
  lineage,
  state,
  cause,
  outcome,
  preparedAt,
  operation,
  target,
}: Attempt): string {
  const why =
    cause ?? (state === "not_committed" && outcome && "reason" in outcome && outcome.reason);
  return printable(
    `${id}  ${lineage}  ${preparedAt}  ${state}${why ? ` (${why})` : ""}  ${operation} ${target}`,
  );
}

export async function list({
  lineage,
  state,
  json,
}: Partial<Options> & { state?: AttemptState }): Promise<void> {
  const stillholds = new Stillholds();
  const found = lineage
    ? stillholds.lineage(lineage).attempts.list({ state })
    : waiting(stillholds, state);
  const attempts: Attempt[] = [];
  for await (const attempt of found) attempts.push(attempt);
  const none = lineage ? "No attempts." : "No attempt needs attention.";
  console.log(json ? JSON.stringify({ attempts }) : attempts.map(line).join("\n") || none);
}

/** The directory says which lineages to ask, so the others are not woken. */
async function* waiting(stillholds: Stillholds, only?: AttemptState): AsyncGenerator<Attempt> {
  const states = (["indeterminate", "disputed"] as const).filter(
    (state) => state === (only ?? state),
  );
  if (states.length === 0)
    throw new UsageError("Without --lineage, --state is indeterminate or disputed.");
  for await (const { name, attempts } of stillholds.lineages()) {
    for (const state of attempts ? states : []) {
      for await (const attempt of stillholds.lineage(name).attempts.list({ state })) {
        if (!attempt.dismissed) yield attempt;
      }
    }
  }
}

export async function recover(id: string, options: Options & CredentialOptions): Promise<void> {
  const { attempts } = new Stillholds().lineage(options.lineage);
  const { attempt } = await attempts.get(id);
  const { runsIn, mechanism, adapter } = attempt.precondition;
  if (mechanism === "custom" && isOpen(attempt)) {
    throw new UsageError(
      `The adapter ${adapter} is your own code. Recover the attempt with the SDK.`,
    );
  }
  const local = runsIn === "client" && isOpen(attempt);
  const via = local ? { urls: [attempt.target], headers: credential(options) } : undefined;
  const done = await attempts.recover(id, { via });
  if (done.state === "indeterminate" || done.state === "disputed") process.exitCode = EXIT.failed;
  console.log(options.json ? JSON.stringify(done) : line(done.attempt));
}

export async function dismiss(
  id: string,
  { lineage, reason, json }: Options & { reason: string },
): Promise<void> {
  const attempt = await new Stillholds().lineage(lineage).attempts.dismiss(id, reason);
  console.log(json ? JSON.stringify({ attempt }) : `Dismissed ${line(attempt)}`);
}
