import * as z from "zod";
import { removeAdapter } from "../../fencing/adapters.ts";
import { route } from "../../http/route.ts";
import { ADAPTER, adapterParams } from "./shared.ts";

export const deleteAdapterRoute = route({
  id: "deleteAdapter",
  method: "delete",
  path: ADAPTER,
  summary: "Remove an adapter, so that nothing more is sent through it",
  access: "operator",
  params: adapterParams,
  answer: z.object({ deleted: z.boolean() }),
  handle: async ({ env, params }) => ({ deleted: await removeAdapter(env.DB, params.name) }),
});
