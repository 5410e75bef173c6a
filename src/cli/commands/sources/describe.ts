import type { Source, SourceStatus } from "#client/index.ts";
import { columns } from "../../io/output.ts";

export function secretLines(
  source: Source,
  secret: string | undefined,
  needsUrl = false,
): string[] {
  if (!secret) return needsUrl ? columns([["Webhook URL", source.webhookUrl]]) : [];
  return columns([
    ["Webhook URL", source.webhookUrl],
    ["Secret", `${secret}  (shown only now)`],
  ]);
}

/** Why a source's facts cannot be relied on just now, if they cannot. */
export function trouble({ lastCheck, suspect }: SourceStatus): string | undefined {
  if (!lastCheck || lastCheck.ok) return suspect?.cause;
  const pause = lastCheck.pausedUntil
    ? ` It will be left alone until ${lastCheck.pausedUntil}.`
    : "";
  return `The check failed: ${lastCheck.reason}.${pause}`;
}
