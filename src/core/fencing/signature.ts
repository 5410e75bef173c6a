import { CompactSign, compactVerify, decodeProtectedHeader, importJWK } from "jose";
import * as z from "zod";
import { canonicalJson, effectDigest } from "../digest.ts";
import { parseJson } from "../json.ts";
import {
  RECEIPT_VERSION,
  type Receipt,
  type Statement,
  statement as statementSchema,
} from "./receipt.ts";

const ALGORITHM = "EdDSA";
const TYPE = "stillholds-receipt+json";

export const publicKey = z.object({
  kty: z.literal("OKP"),
  crv: z.literal("Ed25519"),
  x: z.string().regex(/^[\w-]{43}$/),
  kid: z.string(),
  alg: z.string().optional(),
  use: z.string().optional(),
  createdAt: z.string().optional(),
  retiredAt: z.string().optional(),
});

/** A JSON Web Key Set. */
export const keySet = z.object({ keys: z.array(publicKey) });
export type KeySet = z.infer<typeof keySet>;

export interface SigningKey {
  kid: string;
  privateKey: CryptoKey;
}

/** Ed25519 is deterministic, so one statement and one key always give the same text. */
export async function signReceipt(statement: Statement, key: SigningKey): Promise<Receipt> {
  const jws = await new CompactSign(new TextEncoder().encode(canonicalJson(statement)))
    .setProtectedHeader({ alg: ALGORITHM, kid: key.kid, typ: TYPE })
    .sign(key.privateKey);
  return { jws, statement };
}

const FAILURES = {
  not_a_receipt: "This is not a Stillholds receipt.",
  unknown_key:
    "None of the trusted keys signed it. If the service has rotated its key, save the keys again.",
  bad_signature: "The signature does not match: the receipt was altered.",
  newer_version: "A newer version of Stillholds wrote it. Upgrade to check it.",
  effect_mismatch: "The signature is good, but the receipt is for another effect.",
} as const;

export type Verification =
  | { valid: true; statement: Statement; keyId: string; keyRetiredAt?: string }
  | { valid: false; code: keyof typeof FAILURES | "statement_altered"; detail: string };

/**
 * Checks a receipt with no network. Only `trusted` is believed: a key or key address inside the
 * receipt is ignored.
 *
 * @example const { valid } = await verifyReceipt(receipt.jws, savedKeys, { effect });
 */
export async function verifyReceipt(
  jws: string,
  trusted: KeySet,
  expected: { effect?: unknown } = {},
): Promise<Verification> {
  const invalid = (code: keyof typeof FAILURES) =>
    ({ valid: false, code, detail: FAILURES[code] }) as const;
  const header = orUndefined(() => decodeProtectedHeader(jws));
  if (header?.typ !== TYPE || header.alg !== ALGORITHM) return invalid("not_a_receipt");
  const key = trusted.keys.find(({ kid }) => kid === header.kid);
  if (!key) return invalid("unknown_key");

  const verifier = await importJWK({ kty: key.kty, crv: key.crv, x: key.x }, ALGORITHM);
  const signed = await compactVerify(jws, verifier, { algorithms: [ALGORITHM] }).catch(() => {});
  if (!signed) return invalid("bad_signature");

  const payload = orUndefined(() => parseJson(new TextDecoder().decode(signed.payload)));
  const version = z.object({ version: z.int() }).safeParse(payload).data?.version ?? 0;
  if (version > RECEIPT_VERSION) return invalid("newer_version");
  const statement = statementSchema.safeParse(payload).data;
  if (!statement) return invalid("not_a_receipt");
  if ("effect" in expected) {
    const digest = effectDigest({ ...statement, effect: expected.effect });
    if (digest !== statement.effectDigest) return invalid("effect_mismatch");
  }
  const retired = key.retiredAt && { keyRetiredAt: key.retiredAt };
  return { valid: true, statement, keyId: key.kid, ...retired };
}

function orUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
