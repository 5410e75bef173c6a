import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import { CODES } from "#core/codes.ts";

import * as field from "#core/schemas/fields.ts";
import { denial } from "#core/schemas/lease.ts";
import { VERSION } from "#core/version.ts";
import { type Route, scopesOf } from "./route.ts";

const problem = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(CODES)),
    detail: z.string(),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  })
  .meta({ id: "Problem" });

const ACCESS: Record<string, string> = {
  public: "Needs no key.",
  anyKey: "Needs a key.",
  operator: "Needs an `admin` key with no prefixes.",
};

const content = (description: string, schema: z.ZodType, type = "application/json") => ({
  description,
  content: { [type]: { schema } },
});

function operationOf(route: Route): RouteConfig {
  return {
    method: route.method,
    path: route.path,
    operationId: route.id,
    summary: route.summary,
    description:
      ACCESS[String(route.access)] ?? `Needs the scope \`${scopesOf(route).join("` or `")}\`.`,
    security: route.access === "public" ? [] : [{ key: [] }],
    request: {
      params: route.params,
      query: route.query,
      headers: route.idempotent && z.object({ "Idempotency-Key": field.label.optional() }),
      body: route.body && content("The request.", route.body),
    },
    responses: {
      200: content("Done.", route.answer, route.answerType),
      ...(route.accepted && { 202: content(route.accepted, route.answer) }),
      ...(route.denies && {
        409: content(
          "Denied, or in conflict.",
          z.union([denial, problem]),
          "application/problem+json",
        ),
      }),
      default: content("Refused.", problem, "application/problem+json"),
    },
  };
}

export function openApiDocument(routes: Route[]) {
  const description = new OpenAPIHono();
  description.openAPIRegistry.registerComponent("securitySchemes", "key", {
    type: "http",
    scheme: "bearer",
  });
  for (const route of routes) description.openAPIRegistry.registerPath(operationOf(route));
  return description.getOpenAPI31Document({
    openapi: "3.1.0",
    info: {
      title: "Stillholds",
      version: VERSION,
      license: { name: "Apache-2.0" },
    },
  });
}
