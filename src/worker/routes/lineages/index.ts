import type { Route } from "../../http/route.ts";
import { checkIntegrityRoute } from "./check-integrity.ts";
import { getLineageRoute } from "./get.ts";
import { getSettingsRoute } from "./get-settings.ts";
import { getHistoryRoute } from "./history.ts";
import { listLineagesRoute } from "./list.ts";
import { putSettingsRoute } from "./put-settings.ts";
import { recoverRoute } from "./recover.ts";

export const lineageRoutes: Route[] = [
  listLineagesRoute,
  getLineageRoute,
  getSettingsRoute,
  putSettingsRoute,
  recoverRoute,
  checkIntegrityRoute,
  getHistoryRoute,
];
