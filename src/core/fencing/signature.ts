import { CompactSign, compactVerify, decodeProtectedHeader, importJWK } from "jose";
import * as z from "zod";
import { canonicalJson, effectDigest } from "../digest.ts";
import { parseJson } from "../json.ts";
import { ATTESTATION_VERSION, type Attestation, type Attested, attested } from "./attestation.ts";
import {
  type DescribedCommit,
  RECEIPT_VERSION,
  type Receipt,
  type Statement,
  statement as statementSchema,
} from "./receipt.ts";

const ALGORITHM = "EdDSA";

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

/** One kind of signed statement. The `typ` is signed too, so neither kind passes for the other. */
interface Kind<Said, Code> {
  noun: string;
  typ: string;
  version: number;
  schema: z.ZodType<Said>;
  wrongKind: { code: Code; detail: string };
}

const RECEIPT: Kind<Statement, "not_a_receipt"> = {
  noun: "receipt",
  typ: "stillholds-receipt+json",
  version: RECEIPT_VERSION,
  schema: statementSchema,
  wrongKind: { code: "not_a_receipt", detail: "This is not a Stillholds receipt." },
};

const ATTESTATION: Kind<Attested, "not_an_attestation"> = {
  noun: "attestation",
  typ: "stillholds-attestation+json",
  version: ATTESTATION_VERSION,
  schema: attested,
  wrongKind: { code: "not_an_attestation", detail: "This is not a Stillholds attestation." },
};

export const signReceipt = (statement: Statement, key: SigningKey): Promise<Receipt> =>
  sign(RECEIPT.typ, statement, key);

export const signAttestation = (statement: Attested, key: SigningKey): Promise<Attestation> =>
  sign(ATTESTATION.typ, statement, key);

/** Ed25519 is deterministic, so one statement and one key always give the same text. */
async function sign<Said>(typ: string, statement: Said, key: SigningKey) {
  const jws = await new CompactSign(new TextEncoder().encode(canonicalJson(statement)))
    .setProtectedHeader({ alg: ALGORITHM, kid: key.kid, typ })
    .sign(key.privateKey);
  return { jws, statement };
}

const failures = (noun: string) => ({
  unknown_key:
    "None of the trusted keys signed it. If the service has rotated its key, save the keys again.",
  bad_signature: `The signature does not match: the ${noun} was altered.`,
  newer_version: "A newer version of Stillholds wrote it. Upgrade to check it.",
  effect_mismatch: `The signature is good, but the ${noun} is for another effect.`,
});
type Failure = keyof ReturnType<typeof failures>;

export type Verdict<Said, Code> =
  | { valid: true; statement: Said; keyId: string; keyRetiredAt?: string }
  | { valid: false; code: Code | Failure | "statement_altered"; detail: string };
export type Verification = Verdict<Statement, "not_a_receipt">;
export type AttestationVerification = Verdict<Attested, "not_an_attestation">;

interface Expected {
  effect?: unknown;
}

/**
 * Checks a receipt with no network. Only `trusted` is believed: a key or key address inside the
 * receipt is ignored.
 *
 * @example const { valid } = await verifyReceipt(receipt.jws, savedKeys, { effect });
 */
export function verifyReceipt(
  jws: string,
  trusted: KeySet,
  expected: Expected = {},
): Promise<Verification> {
  return verify(RECEIPT, jws, trusted, expected);
}

/** As {@link verifyReceipt}, for an attestation. */
export function verifyAttestation(
  jws: string,
  trusted: KeySet,
  expected: Expected = {},
): Promise<AttestationVerification> {
  return verify(ATTESTATION, jws, trusted, expected);
}

async function verify<Said extends DescribedCommit, Code>(
  kind: Kind<Said, Code>,
  jws: string,
  trusted: KeySet,
  expected: Expected,
): Promise<Verdict<Said, Code>> {
  const invalid = (code: Failure) =>
    ({ valid: false, code, detail: failures(kind.noun)[code] }) as const;
  const wrongKind = { valid: false, ...kind.wrongKind } as const;
  const header = orUndefined(() => decodeProtectedHeader(jws));
  if (header?.typ !== kind.typ || header.alg !== ALGORITHM) {
    const other = [RECEIPT, ATTESTATION].find(({ typ }) => typ === header?.typ && typ !== kind.typ);
    const hint = other ? ` It says that it is of the other kind: use ${other.noun} verify.` : "";
    return { ...wrongKind, detail: wrongKind.detail + hint };
  }
  const key = trusted.keys.find(({ kid }) => kid === header.kid);
  if (!key) return invalid("unknown_key");

  const verifier = await importJWK({ kty: key.kty, crv: key.crv, x: key.x }, ALGORITHM);
  const signed = await compactVerify(jws, verifier, { algorithms: [ALGORITHM] }).catch(() => {});
  if (!signed) return invalid("bad_signature");

  const payload = orUndefined(() => parseJson(new TextDecoder().decode(signed.payload)));
  const version = z.object({ version: z.int() }).safeParse(payload).data?.version ?? 0;
  if (version > kind.version) return invalid("newer_version");
  const statement = kind.schema.safeParse(payload).data;
  if (!statement) return wrongKind;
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
