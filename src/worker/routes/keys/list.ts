import { gt } from "drizzle-orm";
import * as z from "zod";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import * as field from "#core/schemas/fields.ts";
import { keyPage } from "#core/schemas/key.ts";
import { withD1 } from "#platform/databases.ts";
import { keys } from "#platform/tables/keys.ts";
import { route } from "../../http/route.ts";
import { keyView } from "../../keys/view.ts";

export const listKeysRoute = route({
  id: "listKeys",
  method: "get",
  path: "/v1/keys",
  summary: "List keys, revoked ones too",
  access: "operator",
  query: z.strictObject({ after: field.label.optional(), limit: field.pageSize.optional() }),
  answer: keyPage,
  async handle({ env, query }) {
    const size = query.limit ?? LIMITS.defaultPageItems;
    const loaded = await withD1(env.DB, (db) =>
      db
        .select()
        .from(keys)
        .where(gt(keys.id, query.after ?? ""))
        .orderBy(keys.id)
        .limit(size + 1),
    );
    const { rows, next } = cutPage(loaded, size, (row) => row.id);
    return { keys: rows.map(keyView), next };
  },
});
