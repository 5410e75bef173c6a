import { decodeText } from "#shared/text.ts";

/** As {@link decodeText}, with every line ending as LF. */
export const decodeLines = (bytes: Buffer) => decodeText(bytes).replace(/\r\n?/g, "\n");

export const hasConflictMarkers = (text: string) => /^(<{7}|>{7})( |\r?$)/m.test(text);

export const count = (amount: number, noun: string) =>
  `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The fields of a parsed object, and none of anything else. */
export const fieldsOf = (value: unknown) => (isRecord(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Sentences are copied into the store, so a source such as `.env:1` must not be read for one. */
export const isProse = (path: string) =>
  /\.(md|mdc|mdx|markdown|txt|rst|adoc|\w*rules)$/i.test(path);
