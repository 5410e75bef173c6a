import type { Route } from "../../http/route.ts";
import { acquireRoute } from "./acquire.ts";
import { gateRoute } from "./gate.ts";
import { gateOnceRoute } from "./gate-once.ts";
import { getLeaseRoute } from "./get.ts";
import { listLeasesRoute } from "./list.ts";
import { reportOutcomeRoute } from "./outcome.ts";
import { revokeLeaseRoute } from "./revoke.ts";
import { validateRoute } from "./validate.ts";

export const leaseRoutes: Route[] = [
  acquireRoute,
  validateRoute,
  gateRoute,
  gateOnceRoute,
  reportOutcomeRoute,
  revokeLeaseRoute,
  getLeaseRoute,
  listLeasesRoute,
];
