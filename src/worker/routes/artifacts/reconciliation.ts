import { reconciliation } from "#core/schemas/artifact.ts";
import * as field from "#core/schemas/fields.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getReconciliationRoute = route({
  id: "getReconciliation",
  method: "get",
  path: `${L}/reconciliation`,
  summary: "Say what to redo, in order, and what can be kept",
  access: "read",
  params: lineageParams,
  query: field.pageQuery,
  answer: reconciliation,
  handle: (call) => lineageOf(call)("reconcile", call.query),
});
