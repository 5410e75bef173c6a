import * as field from "#core/schemas/fields.ts";
import { leasePage } from "#core/schemas/lease.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const listLeasesRoute = route({
  id: "listLeases",
  method: "get",
  path: `${L}/leases`,
  summary: "List leases, oldest first",
  access: "read",
  params: lineageParams,
  query: field.pageQuery,
  answer: leasePage,
  handle: (call) => lineageOf(call)("listLeases", call.query),
});
