import { isDeepStrictEqual } from "node:util";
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

function settingsOf({ config, secrets }: SourceStatus): Record<string, unknown> {
  return {
    ...config,
    token: secrets.token || undefined,
    headers: secrets.headers.join() || undefined,
  };
}

/** One setting, short enough for a line. */
export function settingText(value: unknown): string {
  return Array.isArray(value) ? `${value.length} entries` : String(value ?? "none");
}

/** What replacing a source's settings did. One that was left out has gone back to its default. */
export function changedLines(before: SourceStatus, after: SourceStatus): string[] {
  const [old, current] = [settingsOf(before), settingsOf(after)];
  const rows = Object.keys({ ...old, ...current })
    .filter((name) => !isDeepStrictEqual(old[name], current[name]))
    .map((name) => [`  ${name}`, `${settingText(old[name])} → ${settingText(current[name])}`]);
  const isNew = before.incarnation !== after.incarnation;
  return [
    ...(rows.length > 0 ? ["These settings changed:", ...columns(rows)] : []),
    ...(isNew
      ? ["It now watches something else, so all that required its old facts is stale."]
      : []),
  ];
}

/** Why a source's facts cannot be relied on just now, if they cannot. */
export function trouble({ lastCheck, suspect }: SourceStatus): string | undefined {
  if (!lastCheck || lastCheck.ok) return suspect?.cause;
  const pause = lastCheck.pausedUntil
    ? ` It will be left alone until ${lastCheck.pausedUntil}.`
    : "";
  return `The check failed: ${lastCheck.reason}.${pause}`;
}
