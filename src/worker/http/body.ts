import { JsonError, parseJson } from "#core/json.ts";
import { LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import { Unreadable } from "#core/unreadable.ts";
import { readBody } from "#shared/body.ts";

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
    return await readBody({ body: request.body, keepOpen: true }, maxBytes);
  } catch (error) {
    throw error instanceof Unreadable
      ? tooLarge()
      : new Refusal("invalid_request", "The body broke off before its end. Send it again.");
  }
}

/** An empty body counts as `{}`. The content type is not looked at, since `curl -d` sends a wrong one. */
export function decodeJson(bytes: Uint8Array): unknown {
  if (bytes.length === 0) return {};
  const refuse = (why: string, extensions = {}) =>
    new Refusal("invalid_json", `The body: ${why}.`, extensions);
  const [first, second] = bytes;
  if (first === 0x1f && second === 0x8b) throw refuse("this is gzip. Send it uncompressed");
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw refuse("this is not valid UTF-8: it may be UTF-16 or Latin-1. Save it as UTF-8");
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
