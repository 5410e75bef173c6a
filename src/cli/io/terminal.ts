import type { LookOptions } from "#claims/context.ts";
import { printable } from "#claims/errors.ts";
import type { ClaimState } from "#claims/state.ts";

const CODES = { red: 31, green: 32, yellow: 33, dim: 2, bold: 1 };
const PROGRESS_EVERY_MS = 200;

const coloured = () => process.stdout.isTTY && process.stdout.hasColors();

export const paint = (style: keyof typeof CODES, text: string) =>
  coloured() ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text;

const STYLES: Record<ClaimState, keyof typeof CODES> = {
  proposed: "yellow",
  verified: "green",
  valid: "green",
  suspect: "yellow",
  stale: "red",
  invalidated: "dim",
  superseded: "dim",
};

export function headline(
  claim: { id: string; state: ClaimState; text: string },
  width = 8,
): string {
  return `${paint(STYLES[claim.state], claim.state.padEnd(width))} ${claim.id}  ${printable(claim.text)}`;
}

export const detail = (label: string, value: string) =>
  `  ${paint("dim", label.padEnd(10))} ${printable(value)}`;

export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** JSON leaves some characters bare that a terminal acts on. Escaped, they parse the same. */
export const jsonText = (value: unknown, indent = 2) =>
  JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    printable,
  );

export const printJson = (value: unknown) => print([jsonText(value)]);

/** Notes and progress go to standard error, and progress only if that is a terminal. */
export function feedback(): Pick<LookOptions, "onNote" | "onProgress"> {
  const said = new Set<string>();
  let shown = false;
  let lastMs = Date.now();
  const clear = () => {
    if (shown) process.stderr.write("\r\u001b[K");
    shown = false;
  };
  const onNote = (note: string) => {
    clear();
    if (!said.has(note)) process.stderr.write(`note: ${printable(note)}\n`);
    said.add(note);
  };
  const onProgress = (done: number, total: number) => {
    if (done === total) return clear();
    if (Date.now() - lastMs < PROGRESS_EVERY_MS) return;
    [shown, lastMs] = [true, Date.now()];
    process.stderr.write(`\rChecked ${done} of ${total}`);
  };
  return process.stderr.isTTY ? { onNote, onProgress } : { onNote };
}
