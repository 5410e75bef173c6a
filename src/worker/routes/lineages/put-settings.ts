import { settings } from "#core/schemas/lineage.ts";
import { route } from "../../http/route.ts";
import { L, lineageOf, lineageParams } from "../lineage.ts";

export const putSettingsRoute = route({
  id: "putSettings",
  method: "put",
  path: `${L}/settings`,
  summary: "Change a lineage's settings",
  access: "admin",
  params: lineageParams,
  body: settings.partial(),
  answer: settings,
  handle: (call) => lineageOf(call)("putSettings", call.body),
});
