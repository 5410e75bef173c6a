import { attemptPage, attemptQuery } from "#core/fencing/calls.ts";
import { route } from "../../http/route.ts";
import { L, lineageParams } from "../lineage.ts";
import { portsOf } from "./shared.ts";

export const listAttemptsRoute = route({
  id: "listAttempts",
  method: "get",
  path: `${L}/attempts`,
  summary: "List open and recent attempts, oldest first",
  access: "read",
  params: lineageParams,
  query: attemptQuery,
  answer: attemptPage,
  handle: (call) => portsOf(call).call("listAttempts", call.query),
});
