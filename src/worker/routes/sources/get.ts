import * as z from "zod";
import { sourceStatus } from "#core/schemas/source.ts";
import { route } from "../../http/route.ts";
import { S, sourceOf, sourceParams } from "./source.ts";

export const getSourceRoute = route({
  id: "getSource",
  method: "get",
  path: S,
  summary: "Show a source's settings and health",
  access: "read",
  params: sourceParams,
  answer: z.object({ source: sourceStatus }),
  handle: (call) => sourceOf(call)("status", {}),
});
