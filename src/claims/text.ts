import { isUtf8 } from "node:buffer";

/** Decodes a file as editors save it: UTF-8 or UTF-16, with or without a BOM, else Windows-1252. */
export function decodeText(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) {
    return new TextDecoder("utf-16le").decode(bytes);
  }
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) {
    return new TextDecoder("utf-16be").decode(bytes);
  }
  if (!isUtf8(bytes)) return new TextDecoder("windows-1252").decode(bytes);
  return bytes.toString("utf8", first === 0xef && second === 0xbb && bytes[2] === 0xbf ? 3 : 0);
}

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
