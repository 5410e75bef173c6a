import * as z from "zod";
import { artifactSummary } from "#core/schemas/artifact.ts";
import { reasonInput } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, revisionParams } from "../lineage.ts";

export const retireRoute = route({
  id: "retire",
  method: "post",
  path: `${L}/artifacts/{id}/{revision}/retire`,
  summary: "Retire a revision",
  access: "publish",
  params: revisionParams,
  body: reasonInput,
  answer: z.object({ artifact: artifactSummary }),
  handle: (call) => lineageOf(call)("retire", { ...call.params, ...call.body }),
});
