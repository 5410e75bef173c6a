import { canonicalJson, effectDigest } from "#core/digest.ts";
import {
  DIGEST_HEADER,
  type Echo,
  isStrongEtag,
  PROFILE,
  requestDigest,
  type WireRequest,
  wireRequest,
} from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Unreadable } from "#core/unreadable.ts";
import { readBody } from "#shared/body.ts";

/** An answer with no outcome: nothing is stored, and the attempt stays open. */
export function problem(status: number, code: string, detail: string): Response {
  const headers = {
    "content-type": "application/problem+json",
    ...(status === 405 && { allow: "POST" }),
  };
  return new Response(JSON.stringify({ status, code, detail }), { status, headers });
}

/** Checks everything about a request that needs no store. */
export async function readRequest(
  request: Request,
): Promise<{ message: WireRequest; echo: Echo } | Response> {
  if (request.method !== "POST") return problem(405, "method_not_allowed", "Send a POST.");
  const bytes = await readBody(request, FENCING_LIMITS.requestBytes).catch((error) => {
    if (!(error instanceof Unreadable)) throw error;
  });
  if (!bytes) {
    return problem(413, "too_large", `The body is over ${FENCING_LIMITS.requestBytes} bytes.`);
  }
  const parsed = parse(bytes);
  if (!parsed) return malformed(`The body is not a canonical ${PROFILE} request.`);
  const { message, text } = parsed;
  const bodyDigest = requestDigest(text);
  const { headers } = request;
  if (headers.get(DIGEST_HEADER) !== bodyDigest) {
    return malformed("Stillholds-Request-Digest is not the digest of the body that arrived.");
  }
  if (headers.get("idempotency-key") !== message.attemptId) {
    return malformed("Idempotency-Key differs from the body's attemptId.");
  }
  if (message.action === "execute") {
    if (headers.get("if-match") !== message.token || !isStrongEtag(message.token)) {
      return malformed("If-Match must be one strong ETag, the same as the body's token.");
    }
    if (effectDigest(message) !== message.effectDigest) {
      return malformed("effectDigest is not the digest of this effect, target and operation.");
    }
  }
  const echo = {
    attemptId: message.attemptId,
    requestDigest: message.action === "execute" ? bodyDigest : message.requestDigest,
    effectDigest: message.effectDigest,
  };
  return { message, echo };
}

const malformed = (detail: string) => problem(400, "malformed_request", detail);

/** Text that equals its own canonical form has no second reading. */
function parse(bytes: Uint8Array): { message: WireRequest; text: string } | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    const value: unknown = JSON.parse(text);
    return canonicalJson(value) === text ? { message: wireRequest.parse(value), text } : undefined;
  } catch {
    return undefined;
  }
}
