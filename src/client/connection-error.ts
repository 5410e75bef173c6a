/** Node's codes for a certificate that leads to no authority which it trusts. */
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|^UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/;

/** Says why `fetch` got no answer from the service at `url`. */
export function connectionError(url: string, error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  if (UNKNOWN_AUTHORITY.test(code))
    return `The certificate of ${url} is not trusted (${code}). If it is from your own authority, point NODE_EXTRA_CA_CERTS at that authority's.`;
  if (code.includes("CERT_")) return `The certificate of ${url} is not valid (${code}).`;
  return `Could not reach ${url}. Is the service running there?`;
}
