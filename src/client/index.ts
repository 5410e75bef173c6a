export { canonicalJson, digest, effectDigest } from "../core/digest.ts";
