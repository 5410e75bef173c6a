import { keySet } from "#core/fencing/signature.ts";
import { requestIdOf } from "#core/idempotency-key.ts";
import * as field from "#core/schemas/fields.ts";
import { publishedKeys, rotateKey } from "../fencing/key-ring.ts";
import { type Route, route } from "../http/route.ts";

export const signingKeyRoutes: Route[] = [
  route({
    id: "getSigningKeys",
    method: "get",
    path: "/v1/signing-keys",
    summary: "Get the public keys of receipts, retired ones included",
    access: "public",
    answer: keySet,
    handle: ({ env }) => publishedKeys(env),
  }),

  route({
    id: "rotateSigningKey",
    method: "post",
    path: "/v1/signing-keys/rotate",
    summary: "Sign receipts with a new key from now on",
    access: "operator",
    idempotent: true,
    body: field.empty,
    answer: keySet,
    handle: ({ env, idempotencyKey }) =>
      rotateKey(env, requestIdOf("rotateSigningKey", idempotencyKey)),
  }),
];
