import { eq, sql } from "drizzle-orm";
import * as z from "zod";
import { Refusal } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { keyInfo } from "#core/schemas/key.ts";
import { withD1 } from "#platform/databases.ts";
import { keys } from "#platform/tables/keys.ts";
import { route } from "../../http/route.ts";
import { forgetKey } from "../../keys/authenticate.ts";
import { keyView } from "../../keys/view.ts";

export const revokeKeyRoute = route({
  id: "revokeKey",
  method: "delete",
  path: "/v1/keys/{id}",
  summary: "Revoke a key",
  access: "operator",
  params: z.object({ id: field.label }),
  answer: keyInfo,
  async handle({ env, params }) {
    const revokedAt = sql`coalesce(${keys.revokedAt}, ${Date.now()})`;
    const [row] = await withD1(env.DB, (db) =>
      db.update(keys).set({ revokedAt }).where(eq(keys.id, params.id)).returning(),
    );
    // The id is not repeated, in case the key itself was sent in its place.
    if (!row)
      throw new Refusal(
        "key_not_found",
        "No key has this id. Ids start with key_: list the keys to find it.",
      );
    forgetKey(row.hash);
    return keyView(row);
  },
});
