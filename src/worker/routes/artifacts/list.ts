import { artifactPage, artifactQuery } from "#core/schemas/artifact.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const listArtifactsRoute = route({
  id: "listArtifacts",
  method: "get",
  path: `${L}/artifacts`,
  summary: "List the latest revisions, or all of one artifact",
  access: "read",
  params: lineageParams,
  query: artifactQuery,
  answer: artifactPage,
  handle: (call) => lineageOf(call)("listArtifacts", call.query),
});
