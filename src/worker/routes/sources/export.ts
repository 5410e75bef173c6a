import * as field from "#core/schemas/fields.ts";
import { sourceExport } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const exportSourceRoute = route({
  id: "exportSource",
  method: "get",
  path: `${S}/export`,
  summary: "Export a source's settings and facts, a page at a time",
  access: "admin",
  params: sourceParams,
  query: field.pageQuery,
  answer: sourceExport,
  handle: (call) => sourceOf(call)("export", call.query),
});
