import * as z from "zod";
import type { NotifyCalls } from "#core/calls/call.ts";
import * as field from "#core/schemas/fields.ts";
import {
  endpointAnswer,
  endpointInput,
  endpointList,
  serviceEndpoint,
  serviceEndpointInput,
} from "#core/schemas/notification.ts";
import { callsTo, type ObjectKind } from "#platform/rpc.ts";
import { type Call, type Route, route } from "../http/route.ts";
import {
  listServiceEndpoints,
  putServiceEndpoint,
  removeServiceEndpoint,
} from "../service-endpoints.ts";

/** Lineages and sources have the same three routes. A receiver's URL can be a secret, so all take `admin`. */
function routesOf(kind: ObjectKind, title: string): Route[] {
  const path = `/v1/${kind}s/{${kind}}/endpoints`;
  const owner = z.strictObject({ [kind]: field.name });
  const one = {
    path: `${path}/{name}`,
    access: "admin",
    params: owner.extend({ name: field.name }),
  } as const;
  const objectOf = ({ env, params, caller }: Call<Record<string, unknown>, unknown, unknown>) =>
    callsTo<NotifyCalls>(env, kind, String(params[kind]), caller);
  return [
    route({
      id: `list${title}Endpoints`,
      method: "get",
      path,
      summary: `List the URLs that a ${kind} notifies`,
      access: "admin",
      params: owner,
      answer: endpointList,
      handle: (call) => objectOf(call)("listEndpoints", {}),
    }),
    route({
      ...one,
      id: `put${title}Endpoint`,
      method: "put",
      summary: `Have a ${kind} notify a URL`,
      idempotent: true,
      body: endpointInput,
      answer: endpointAnswer,
      handle: (call) =>
        objectOf(call)("putEndpoint", {
          ...call.body,
          name: String(call.params.name),
          idempotencyKey: call.idempotencyKey,
        }),
    }),
    route({
      ...one,
      id: `delete${title}Endpoint`,
      method: "delete",
      summary: "Stop notifying a URL, and drop what was waiting for it",
      answer: z.object({ removed: z.boolean() }),
      handle: (call) => objectOf(call)("removeEndpoint", { name: String(call.params.name) }),
    }),
  ];
}

const ofService = {
  path: "/v1/endpoints/{name}",
  access: "operator",
  params: z.object({ name: field.name }),
} as const;

export const endpointRoutes: Route[] = [
  ...routesOf("lineage", "Lineage"),
  ...routesOf("source", "Source"),
  route({
    id: "listServiceEndpoints",
    method: "get",
    path: "/v1/endpoints",
    summary: "List the URLs that the whole service notifies",
    access: "operator",
    answer: z.object({ endpoints: z.array(serviceEndpoint) }),
    handle: async ({ env }) => ({ endpoints: await listServiceEndpoints(env) }),
  }),
  route({
    ...ofService,
    id: "putServiceEndpoint",
    method: "put",
    summary: "Have every lineage and source notify a URL",
    idempotent: true,
    body: serviceEndpointInput,
    answer: endpointAnswer.extend({ endpoint: serviceEndpoint }),
    handle: (call) => putServiceEndpoint(call, call.params.name, call.body),
  }),
  route({
    ...ofService,
    id: "deleteServiceEndpoint",
    method: "delete",
    summary: "Stop the service notifying a URL, and drop what was waiting for it",
    answer: z.object({ removed: z.boolean() }),
    handle: async ({ env, caller, params }) => ({
      removed: await removeServiceEndpoint(env, caller, params.name),
    }),
  }),
];
