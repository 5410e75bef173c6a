import { settings } from "#core/schemas/lineage.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const getSettingsRoute = route({
  id: "getSettings",
  method: "get",
  path: `${L}/settings`,
  summary: "Read a lineage's settings",
  access: "read",
  params: lineageParams,
  answer: settings,
  handle: async (call) => (await lineageOf(call)("status", {})).settings,
});
