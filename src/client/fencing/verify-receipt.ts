import type { KeySet, Verification } from "#core/fencing/signature.ts";

/**
 * Checks a receipt with no network, against keys that you saved. With `effect`, also that the
 * receipt is for that effect. Read the `statement` that it returns, not one that came unsigned.
 *
 * @example const { valid } = await verifyReceipt(receipt.jws, savedKeys, { effect });
 */
export async function verifyReceipt(
  jws: string,
  trusted: KeySet,
  expected: { effect?: unknown } = {},
): Promise<Verification> {
  return (await import("#core/fencing/signature.ts")).verifyReceipt(jws, trusted, expected);
}
