import { graphPage, graphQuery } from "#core/schemas/artifact.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getGraphRoute = route({
  id: "getGraph",
  method: "get",
  path: `${L}/graph`,
  summary: "Read the graph by pages, or around one revision",
  access: "read",
  params: lineageParams,
  query: graphQuery,
  answer: graphPage,
  handle: (call) => lineageOf(call)("graph", call.query),
});
