import { windows1252toString } from "@exodus/bytes/single-byte.js";
import { decodeText } from "../text.ts";

const HEAD_BYTES = 1024;
const DECLARED = /<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?\s*([\w.:-]+)/i;

/** Decodes a page by the encoding that its `Content-Type` names, or else the one it declares. */
export function decodePage(bytes: Uint8Array, contentType: string): string {
  const inHeader = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
  const inPage = DECLARED.exec(windows1252toString(bytes.subarray(0, HEAD_BYTES)))?.[1];
  // A declaration that could be read one byte at a time is not in UTF-16, whatever it says.
  const ignored = /json|yaml/i.test(contentType) || /^utf-?16/i.test(inPage ?? "");
  return decodeText(bytes, inHeader, ignored ? undefined : inPage);
}
