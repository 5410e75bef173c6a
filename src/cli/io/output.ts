import { CommanderError } from "commander";
import type { LookOptions } from "#claims/context.ts";
import { errnoOf, printable } from "#claims/errors.ts";

const CODES = { red: 31, green: 32, yellow: 33, dim: 2, bold: 1 };
const PROGRESS_EVERY_MS = 200;

export type Style = keyof typeof CODES;

/** One line for a person. It may hold users' text as it came, since printing makes that safe. */
export type Line = string | { style: Style; start: string; rest: string };

/** A line whose start is coloured on a terminal. */
export const paint = (style: Style, start: string, rest = ""): Line => ({ style, start, rest });

function render(line: Line): string {
  if (typeof line === "string") return printable(line);
  const start = printable(line.start);
  const coloured = process.stdout.isTTY && process.stdout.hasColors();
  return (
    (coloured ? `\u001b[${CODES[line.style]}m${start}\u001b[0m` : start) + printable(line.rest)
  );
}

export function print(lines: readonly Line[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.map(render).join("\n")}\n`);
}

/** JSON leaves some characters bare that a terminal acts on. Escaped, they parse the same. */
export const jsonText = (value: unknown, indent = 2): string =>
  JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    printable,
  );

export function printJson(value: unknown, indent?: number): void {
  process.stdout.write(`${jsonText(value, indent)}\n`);
}

/** Prints the value under `--json`, on one line if `indent` is 0. Otherwise it prints the lines. */
export function show(
  { json }: { json?: boolean },
  value: unknown,
  lines: () => Line[],
  indent?: number,
): void {
  if (json) printJson(value, indent);
  else print(lines());
}

/** Writes to standard output no faster than it is read, and ends the command quietly if the reader leaves. */
export async function emit(text: string | Uint8Array): Promise<void> {
  const error = await new Promise((resolve) => process.stdout.write(text, resolve));
  if (errnoOf(error) === "EPIPE") throw new CommanderError(0, "EPIPE", "The reader has left.");
  if (error) throw error;
}

/** Emits one line of JSON Lines. */
export const emitJson = (value: unknown): Promise<void> => emit(`${jsonText(value, 0)}\n`);

export const detail = (label: string, text: string): Line =>
  paint("dim", `  ${label.padEnd(10)}`, ` ${text}`);

/** A detail for each row that has something to say. */
export function labelled(rows: [label: string, text: string | false | undefined][]): Line[] {
  return rows.flatMap(([label, text]) => (text ? detail(label, text) : []));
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

/** Tells the person something on standard error, so that a script does not capture it. */
export function tell(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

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
    if (!said.has(note)) tell(`note: ${note}`);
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
