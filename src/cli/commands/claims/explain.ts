import type { ClaimReport } from "#claims/evaluate.ts";
import { describeSource } from "#claims/source.ts";
import type { ClaimState } from "#claims/state.ts";
import { count } from "#claims/text.ts";
import { detail, type Line, paint, type Style } from "../../io/output.ts";

const FILES_SHOWN = 5;

const STYLES: Record<ClaimState, Style> = {
  proposed: "yellow",
  verified: "green",
  valid: "green",
  suspect: "yellow",
  stale: "red",
  invalidated: "dim",
  superseded: "dim",
};

export function headline(
  { id, state, text }: Pick<ClaimReport, "id" | "state" | "text">,
  width = 8,
): Line {
  return paint(STYLES[state], state.padEnd(width), ` ${id}  ${text}`);
}

export const nextStep = (id: string) =>
  `if it is still true: stillholds revalidate ${id}; if not: stillholds invalidate ${id}`;

/** A claim with why it stands as it does, and what to do about it. */
export function explain(claim: ClaimReport, filesShown = FILES_SHOWN): Line[] {
  const { id, state, reason, changed, since, preexisting } = claim;
  const source = describeSource(claim.source);
  const lines = [headline(claim), detail("why", reason)];
  for (const [index, path] of changed.slice(0, filesShown).entries()) {
    lines.push(detail(index === 0 ? "changed" : "", path));
  }
  if (changed.length > filesShown) lines.push(detail("", `and more: stillholds show ${id}`));
  if (since) lines.push(detail("since", `commit ${since.slice(0, 12)}`));
  if (source) lines.push(detail("source", source));
  if (preexisting)
    lines.push(detail("base", "it was stale already, so it does not fail this check"));
  if (state === "stale") {
    lines.push(detail("next", `stillholds revalidate ${id}   (if it is still true)`));
    lines.push(detail("", `stillholds invalidate ${id}   (if it is not)`));
  }
  return lines;
}

export function summary(counts: Record<string, number>): string {
  const parts = Object.entries(counts).filter(([, amount]) => amount > 0);
  const total = parts.reduce((sum, [, amount]) => sum + amount, 0);
  if (total === 0) return "There are no claims yet. Try stillholds scan-rules, or stillholds add.";
  const states = parts.map(([state, amount]) => `${amount} ${state}`).join(", ");
  return `${count(total, "claim")}: ${states}.`;
}
