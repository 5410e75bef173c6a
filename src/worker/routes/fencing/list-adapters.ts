import * as z from "zod";
import { registration } from "#core/fencing/registration.ts";
import * as field from "#core/schemas/fields.ts";
import { listAdapters } from "../../fencing/adapters.ts";
import { route } from "../../http/route.ts";

export const listAdaptersRoute = route({
  id: "listAdapters",
  method: "get",
  path: "/v1/adapters",
  summary: "List adapters by name",
  access: "operator",
  query: z.strictObject({ after: field.name.optional() }),
  answer: z.object({ adapters: z.array(registration), next: z.string().nullable() }),
  handle: ({ env, query }) => listAdapters(env.DB, query.after),
});
