import * as z from "zod";
import { artifact } from "#core/schemas/artifact.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, revisionParams } from "../lineage.ts";

export const getArtifactRoute = route({
  id: "getArtifact",
  method: "get",
  path: `${L}/artifacts/{id}/{revision}`,
  summary: "Read a revision, and why it is stale or suspect",
  access: "read",
  params: revisionParams,
  answer: z.object({ artifact }),
  handle: (call) => lineageOf(call)("getArtifact", call.params),
});
