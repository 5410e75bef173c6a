import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** Reads a body, and stops as soon as it is known to be too large. */
export async function readBytes(
  request: Request,
  maxBytes: number = LIMITS.bodyBytes,
): Promise<Uint8Array> {
  const tooLarge = () =>
    new Refusal("body_too_large", `The body is larger than the limit of ${maxBytes} bytes.`, {
      limit: maxBytes,
    });
  const declared = request.headers.get("content-length");
  if (Number(declared) > maxBytes) throw tooLarge();
  try {
    // HTTP holds a body to its declared length, so only one without needs counting.
    if (declared !== null) return new Uint8Array(await request.arrayBuffer());
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      size += chunk.byteLength;
      if (size > maxBytes) throw tooLarge();
      chunks.push(chunk);
    }
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  } catch (error) {
    throw error instanceof Refusal
      ? error
      : new Refusal("invalid_request", "The body broke off before its end. Send it again.");
  }
}

/** An empty body counts as `{}`. The content type is not looked at, since `curl -d` sends a wrong one. */
export function decodeJson(bytes: Uint8Array): unknown {
  if (bytes.length === 0) return {};
  const refuse = (why: string, extensions = {}) =>
    new Refusal("invalid_json", `The body: ${why}.`, extensions);
  const [first, second] = bytes;
  if (first === 0 || second === 0 || first === 0xff || first === 0xfe)
    throw refuse("this is UTF-16 or UTF-32. Save it as UTF-8");
  if (first === 0x1f && second === 0x8b) throw refuse("this is gzip. Send it uncompressed");
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw refuse("this is not valid UTF-8. Save it as UTF-8");
  }
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw refuse(
      error.message,
      error.field ? { errors: [{ field: error.field, message: error.message }] } : {},
    );
  }
}
