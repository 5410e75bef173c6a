import { route } from "../../http/route.ts";
import { leasePage } from "../../../core/schemas/lease.ts";
import { L, lineageParams, lineageOf } from "../lineage.ts";
import * as field from "../../../core/schemas/fields.ts";

export const listLeasesRoute = route({
 id: "listLeases",
 method: "get",
 path: `${L}/leases`,
 summary: "List leases, oldest first",
 access: "read",
params: lineageParams,query: field.pageQuery, answer: leasePage, handle: (call) => lineageOf(call)("listLeases", call.query),
});
