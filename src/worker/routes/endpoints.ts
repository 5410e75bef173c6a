import * as z from "zod";
import type { NotifyCalls } from "#core/calls/call.ts";
import * as field from "#core/schemas/fields.ts";
import { endpointAnswer, endpointInput, endpointList } from "#core/schemas/notification.ts";
import { callsTo, type ObjectKind } from "#platform/rpc.ts";
import { type Call, type Route, route } from "../http/route.ts";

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
      body: endpointInput,
      answer: endpointAnswer,
      handle: (call) =>
        objectOf(call)("putEndpoint", { ...call.body, name: String(call.params.name) }),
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

export const endpointRoutes = [...routesOf("lineage", "Lineage"), ...routesOf("source", "Source")];
