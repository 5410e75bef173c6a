import { keySet } from "#core/fencing/signature.ts";
import { publishedKeys } from "../../fencing/key-ring.ts";
import { route } from "../../http/route.ts";

export const getSigningKeysRoute = route({
  id: "getSigningKeys",
  method: "get",
  path: "/v1/signing-keys",
  summary: "Get the public keys of receipts, retired ones included",
  access: "public",
  answer: keySet,
  handle: ({ env }) => publishedKeys(env),
});
