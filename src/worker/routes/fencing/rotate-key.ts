import { keySet } from "#core/fencing/signature.ts";
import * as field from "#core/schemas/fields.ts";
import { rotateKey } from "../../fencing/key-ring.ts";
import { route } from "../../http/route.ts";

export const rotateSigningKeyRoute = route({
  id: "rotateSigningKey",
  method: "post",
  path: "/v1/signing-keys/rotate",
  summary: "Sign receipts with a new key from now on",
  access: "operator",
  body: field.empty,
  answer: keySet,
  handle: ({ env }) => rotateKey(env),
});
