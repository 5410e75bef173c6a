import { backupPage, backupQuery } from "#core/schemas/backup.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const exportLineageRoute = route({
  id: "exportLineage",
  method: "get",
  path: `${L}/export`,
  summary: "Read one page of a lineage's export",
  access: "admin",
  params: lineageParams,
  query: backupQuery,
  answer: backupPage,
  handle: (call) => lineageOf(call)("exportPage", call.query),
});
