import { route } from "../../http/route.ts";
import { graphPage, graphQuery } from "../../../core/schemas/artifact.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";

export const getGraphRoute = route({
 id: "getGraph",
 method: "get",
 path: `${L}/graph`,
 summary: "Read the graph by pages, or around one revision",
 access: "read",
params: lineageParams,query: graphQuery, answer: graphPage, handle: (call) => lineageOf(call)("graph", call.query),
});
