import type { Route } from "../../http/route.ts";
import { getCronRoute } from "./cron.ts";
import { endpointRoutes } from "./endpoints.ts";
import { exportSourceRoute } from "./export.ts";
import { getSourceRoute } from "./get.ts";
import { getSourceHistoryRoute } from "./history.ts";
import { listSourcesRoute } from "./list.ts";
import { listSourceObservationsRoute } from "./list-observations.ts";
import { observeSourceRoute } from "./observe.ts";
import { putSourceRoute } from "./put.ts";
import { readSourceRoute } from "./read.ts";
import { refreshSourceRoute } from "./refresh.ts";
import { deleteSourceRoute } from "./remove.ts";
import { restoreSourceRoute } from "./restore.ts";
import { rotateSourceSecretRoute } from "./rotate-secret.ts";
import { settleSourceRoute } from "./settle.ts";
import { webhookRoute } from "./webhook.ts";

export const sourceRoutes: Route[] = [
  listSourcesRoute,
  putSourceRoute,
  getSourceRoute,
  deleteSourceRoute,
  observeSourceRoute,
  listSourceObservationsRoute,
  readSourceRoute,
  refreshSourceRoute,
  settleSourceRoute,
  rotateSourceSecretRoute,
  exportSourceRoute,
  restoreSourceRoute,
  getSourceHistoryRoute,
  webhookRoute,
  getCronRoute,
  ...endpointRoutes,
];
