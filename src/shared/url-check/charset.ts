const SNIFFED_BYTES = 1024;
const DECLARED = /<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?\s*([\w.:-]+)/i;
/** Bytes 0x80 to 0x9f. Some releases of Node decode them as Latin-1, which would move a digest. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/**
 * Decodes a page by its byte order mark, its `Content-Type`, its own declaration, or as UTF-8.
 * Bytes that fit none of these are read as Windows-1252, where no two bytes read alike: a
 * replacement character could hide a change.
 */
export function decodeText(bytes: Uint8Array, contentType: string): string {
  const declared = DECLARED.exec(decodeWindows1252(bytes.subarray(0, SNIFFED_BYTES)))?.[1];
  const labels = [
    sniffUnicode(bytes),
    /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1],
    // A declaration that could be read one byte at a time is not in UTF-16, whatever it says.
    /json|yaml/i.test(contentType) || /^utf-?16/i.test(declared ?? "") ? undefined : declared,
    "utf-8",
  ];
  for (const label of labels) {
    if (!label) continue;
    try {
      const decoder = new TextDecoder(label, { fatal: true, ignoreBOM: false });
      if (decoder.encoding === "windows-1252") break;
      return decoder.decode(bytes);
    } catch {
      // An unknown label, or bytes that do not fit it: the next one may do.
    }
  }
  return decodeWindows1252(bytes);
}

function sniffUnicode([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return undefined;
}

function decodeWindows1252(bytes: Uint8Array): string {
  const units = Uint16Array.from(bytes, (byte) => WINDOWS_1252.charCodeAt(byte - 0x80) || byte);
  return new TextDecoder("utf-16le").decode(units);
}
