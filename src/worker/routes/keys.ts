import * as z from "zod";
import { sha256Hex } from "#core/digest.ts";
import { idempotencyConflict, requestIdOf } from "#core/idempotency-key.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { invalidField, Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { callerInfo, createdKey, keyInfo, keyInput, keyPage } from "#core/schemas/key.ts";
import { type Route, route } from "../http/route.ts";
import { forgetKey, requireAdminSecret } from "../keys/authenticate.ts";
import { keyFor, keyView, newKey } from "../keys/key.ts";
import { insertKey, keysAfter, markRevoked } from "../keys/store.ts";

export const keyRoutes: Route[] = [
  route({
    id: "whoami",
    method: "get",
    path: "/v1/whoami",
    summary: "Describe the calling key",
    access: "anyKey",
    answer: callerInfo,
    handle: ({ caller: { traceparent: _, ...key } }) => key,
  }),

  route({
    id: "createKey",
    method: "post",
    path: "/v1/keys",
    summary: "Create a key",
    access: "operator",
    idempotent: true,
    body: keyInput,
    answer: createdKey,
    async handle({ env, caller, body, idempotencyKey }) {
      const expiresAt = body.expiresAt === undefined ? null : Date.parse(body.expiresAt);
      if (expiresAt !== null && expiresAt <= Date.now())
        throw invalidField("expiresAt", "has already passed");
      const request = requestIdOf(`createKey/${caller.id}`, idempotencyKey);
      const { id, key } = request ? keyFor(request, body, requireAdminSecret(env)) : newKey();
      const row = {
        ...body,
        id,
        hash: sha256Hex(key),
        prefixes: body.prefixes ?? null,
        readPrefixes: body.readPrefixes ?? null,
        expiresAt,
        createdAt: Date.now(),
        createdBy: caller.id,
        revokedAt: null,
      };
      const stored = await insertKey(env, row);
      if (stored?.hash !== row.hash || stored.revokedAt !== null) throw idempotencyConflict();
      return { ...keyView(stored), key };
    },
  }),

  route({
    id: "listKeys",
    method: "get",
    path: "/v1/keys",
    summary: "List keys, revoked ones too",
    access: "operator",
    query: z.strictObject({ after: field.label.optional(), limit: field.pageSize.optional() }),
    answer: keyPage,
    async handle({ env, query }) {
      const size = query.limit ?? LIMITS.defaultPageItems;
      const loaded = await keysAfter(env, query.after ?? "", size + 1);
      const { rows, next } = cutPage(loaded, size, (row) => row.id);
      return { keys: rows.map(keyView), next };
    },
  }),

  route({
    id: "revokeKey",
    method: "delete",
    path: "/v1/keys/{id}",
    summary: "Revoke a key",
    access: "operator",
    params: z.object({ id: field.label }),
    answer: keyInfo,
    async handle({ env, params }) {
      const row = await markRevoked(env, params.id);
      // The id is not repeated, in case the key itself was sent in its place.
      if (!row)
        throw new Refusal(
          "key_not_found",
          "No key has this id. Ids start with key_: list the keys to find it.",
        );
      forgetKey(row.hash);
      return keyView(row);
    },
  }),
];
