import type { Route } from "../../http/route.ts";
import { endWaiverRoute } from "./end-waiver.ts";
import { getObservationRoute } from "./get.ts";
import { listObservationsRoute } from "./list.ts";
import { observeRoute } from "./observe.ts";
import { waiveRoute } from "./waive.ts";

export const observationRoutes: Route[] = [
  observeRoute,
  listObservationsRoute,
  getObservationRoute,
  waiveRoute,
  endWaiverRoute,
];
