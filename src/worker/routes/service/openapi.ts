import * as z from "zod";
import { openApiDocument } from "../../http/openapi.ts";
import { json } from "../../http/respond.ts";
import { type Route, route } from "../../http/route.ts";

export function openApiRoute(all: () => Route[]): Route {
  let document: object | undefined;
  return route({
    id: "openapi",
    method: "get",
    path: "/openapi.json",
    summary: "Describe this API",
    access: "public",
    answer: z.record(z.string(), z.unknown()),
    handle() {
      document ??= openApiDocument(all());
      return json(document);
    },
  });
}
