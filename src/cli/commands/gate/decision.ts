import { type Denial, StillholdsError } from "#client/index.ts";
import type { Allow } from "#core/schemas/lease.ts";
import { factLabel } from "../../io/arguments.ts";
import { diffRows } from "../../io/diffs.ts";
import type { SharedOptions } from "../../io/options.ts";
import { printJson, tell } from "../../io/output.ts";

/** Every other code of `gate` is its command's own, so these are ones that few commands use. */
const EXIT_DENIED = 77;
const EXIT_NO_DECISION = 125;

export const say = (line: string): void => tell(`stillholds: ${line}`);

/** Gives the answer if it allows. Otherwise it says why not, and sets the exit code. */
export async function unlessDenied<Allowed extends { allowed: true }>(
  { json }: SharedOptions,
  ask: () => Promise<Allowed | Denial>,
): Promise<Allowed | undefined> {
  let decision: Allowed | Denial;
  try {
    decision = await ask();
  } catch (error) {
    if (!(error instanceof StillholdsError)) throw error;
    say(`No decision, so nothing was run. ${error.message}`);
    if (json) printJson({ allowed: false, code: error.code, detail: error.message });
    process.exitCode = EXIT_NO_DECISION;
    return undefined;
  }
  if (decision.allowed) return decision;
  const isPending = decision.approval?.state === "pending";
  const next = isPending ? "Run this again once it is approved." : decision.next;
  say(`Denied (${decision.code}, ${decision.decisionId}). ${decision.detail} ${next}`);
  for (const [, difference] of diffRows(decision.changed)) say(`  ${difference}`);
  if (json) printJson(decision);
  process.exitCode = EXIT_DENIED;
  return undefined;
}

export function sayWaivers({ waivers = [] }: Allow): void {
  for (const waiver of waivers)
    say(`${factLabel(waiver)} is suspect, and passed under a waiver: ${waiver.reason}`);
}
