import * as z from "zod";
import { adapterInput, registration, withDefaults } from "#core/fencing/registration.ts";
import { invalidField } from "#core/problem.ts";
import * as field from "#core/schemas/fields.ts";
import { allowsPrivateUrls } from "#platform/env.ts";
import { refuseUrl } from "#platform/outbound.ts";
import {
  findAdapter,
  listAdapters,
  removeAdapter,
  requireAdapter,
  saveAdapter,
} from "../fencing/adapters.ts";
import { type Route, route } from "../http/route.ts";

const ADAPTER = "/v1/adapters/{name}";
const adapterParams = z.object({ name: field.name });

export const adapterRoutes: Route[] = [
  route({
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
      return { adapter: await saveAdapter(env, params.name, withDefaults(body), caller.id) };
    },
  }),

  route({
    id: "getAdapter",
    method: "get",
    path: ADAPTER,
    summary: "Read an adapter",
    access: "operator",
    params: adapterParams,
    answer: z.object({ adapter: registration }),
    handle: async ({ env, params }) => ({
      adapter: requireAdapter(params.name, await findAdapter(env, params.name)),
    }),
  }),

  route({
    id: "listAdapters",
    method: "get",
    path: "/v1/adapters",
    summary: "List adapters by name",
    access: "operator",
    query: z.strictObject({ after: field.name.optional() }),
    answer: z.object({ adapters: z.array(registration), next: z.string().nullable() }),
    handle: ({ env, query }) => listAdapters(env, query.after),
  }),

  route({
    id: "deleteAdapter",
    method: "delete",
    path: ADAPTER,
    summary: "Remove an adapter, so that nothing more is sent through it",
    access: "operator",
    params: adapterParams,
    answer: z.object({ deleted: z.boolean() }),
    handle: async ({ env, params }) => ({ deleted: await removeAdapter(env, params.name) }),
  }),
];
