import * as z from "zod";
import { adapterInput, registration, withDefaults } from "#core/fencing/registration.ts";
import { invalidField } from "#core/problem.ts";
import { allowsPrivateUrls } from "#platform/env.ts";
import { refuseUrl } from "#platform/outbound.ts";
import { saveAdapter } from "../../fencing/adapters.ts";
import { route } from "../../http/route.ts";
import { ADAPTER, adapterParams } from "./shared.ts";

export const putAdapterRoute = route({
  id: "putAdapter",
  method: "put",
  path: ADAPTER,
  summary: "Register an adapter, or replace it",
  access: "operator",
  params: adapterParams,
  body: adapterInput,
  answer: z.object({ adapter: registration }),
  async handle({ env, caller, params, body }) {
    for (const [index, { url }] of body.targets.entries()) {
      const refusal =
        body.runsIn === "service" && refuseUrl(url, { allowPrivate: allowsPrivateUrls(env) });
      if (refusal)
        throw invalidField(`targets.${index}.url`, `the service cannot call it: ${refusal}`);
    }
    return { adapter: await saveAdapter(env.DB, params.name, withDefaults(body), caller.id) };
  },
});
