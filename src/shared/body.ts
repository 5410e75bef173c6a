import { Unreadable } from "#core/unreadable.ts";

interface Message {
  body: Response["body"];
  /** Leaves the rest of a body that is too large unread, so that its sender can still be answered. */
  keepOpen?: boolean;
}

/**
 * Reads a body, and stops as soon as it passes `maxBytes`.
 *
 * @example await readBody(response, 64 * 1024) // throws Unreadable if there is more
 */
export async function readBody(
  message: Message,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  const size = await eachChunk(message, maxBytes, (chunk) => chunks.push(chunk));
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** As {@link readBody}, without keeping the bytes. Resolves to their number. */
export async function eachChunk(
  { body, keepOpen }: Message,
  maxBytes: number,
  take: (chunk: Uint8Array) => unknown,
): Promise<number> {
  const reader = body?.getReader();
  let size = 0;
  while (reader) {
    const { done, value } = await reader.read();
    if (done) break;
    size += value.length;
    if (size > maxBytes) {
      if (keepOpen) reader.releaseLock();
      else await reader.cancel().catch(() => {});
      throw new Unreadable(`the body is larger than the limit of ${maxBytes} bytes`);
    }
    take(value);
  }
  return size;
}

/** Frees the connection of an answer whose body is of no use. */
export async function discard(response: Response): Promise<void> {
  await response.body?.cancel().catch(() => {});
}
