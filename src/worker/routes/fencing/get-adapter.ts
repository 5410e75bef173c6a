import * as z from "zod";
import { registration } from "#core/fencing/registration.ts";
import { findAdapter } from "../../fencing/adapters.ts";
import { requireAdapter } from "../../fencing/ports.ts";
import { route } from "../../http/route.ts";
import { ADAPTER, adapterParams } from "./shared.ts";

export const getAdapterRoute = route({
  id: "getAdapter",
  method: "get",
  path: ADAPTER,
  summary: "Read an adapter",
  access: "operator",
  params: adapterParams,
  answer: z.object({ adapter: registration }),
  handle: async ({ env, params }) => ({
    adapter: await requireAdapter(
      { findAdapter: (name) => findAdapter(env.DB, name) },
      params.name,
    ),
  }),
});
