import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { windows1252toString } from "@exodus/bytes/single-byte.js";

/**
 * Decodes a file or a page by its byte order mark, by a `declared` encoding, or as UTF-8.
 * Stored digests are taken of this text, so no byte may turn into a replacement character, which
 * could hide a change. Bytes that fit no encoding are Windows-1252, where no two read alike.
 */
export function decodeText(bytes: Uint8Array, ...declared: (string | undefined)[]): string {
  for (const label of [getBOMEncoding(bytes), ...declared, "utf-8"]) {
    if (!label) continue;
    try {
      const decoder = new TextDecoder(label, { fatal: true, ignoreBOM: false });
      // Some releases of Node read this encoding as Latin-1, which would move a digest.
      if (decoder.encoding === "windows-1252") break;
      return decoder.decode(bytes);
    } catch {
      // The label is unknown or the bytes do not fit it. The next one may do.
    }
  }
  return windows1252toString(bytes);
}
