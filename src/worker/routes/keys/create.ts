import { sha256Hex } from "#core/digest.ts";
import { createdKey, keyInput } from "#core/schemas/key.ts";
import { withD1 } from "#platform/databases.ts";
import { keys } from "#platform/tables/keys.ts";
import { route } from "../../http/route.ts";
import { newKey } from "../../keys/secret.ts";
import { keyView } from "../../keys/view.ts";

export const createKeyRoute = route({
  id: "createKey",
  method: "post",
  path: "/v1/keys",
  summary: "Create a key",
  access: "operator",
  body: keyInput,
  answer: createdKey,
  async handle({ env, caller, body }) {
    const { id, key } = newKey();
    const row = {
      ...body,
      id,
      hash: sha256Hex(key),
      prefixes: body.prefixes ?? null,
      createdAt: Date.now(),
      createdBy: caller.id,
      revokedAt: null,
    };
    await withD1(env.DB, (db) => db.insert(keys).values(row));
    return { ...keyView(row), key };
  },
});
