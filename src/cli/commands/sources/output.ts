import { printable } from "#claims/errors.ts";
import type { Source, SourceStatus } from "#client/index.ts";
import { jsonText } from "../../io/terminal.ts";

export interface OutputOptions {
  json?: boolean;
}

/** Prints `value` for a program, or `lines` for a person. */
export function output({ json }: OutputOptions, value: unknown, lines: string[]): void {
  console.log(json ? jsonText(value) : lines.map(printable).join("\n"));
}

/** Rows with every column but the last padded to one width. */
export function columns(rows: string[][]): string[] {
  const widths = rows.reduce<number[]>(
    (most, row) => row.map(({ length }, at) => Math.max(length, most[at] ?? 0)),
    [],
  );
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function secretLines(source: Source, secret: string | undefined): string[] {
  if (!secret) return [];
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
