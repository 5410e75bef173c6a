import type { Route } from "../../http/route.ts";
import { observeRoute } from "./observe.ts";
import { listObservationsRoute } from "./list.ts";
import { getObservationRoute } from "./get.ts";
import { waiveRoute } from "./waive.ts";
import { endWaiverRoute } from "./end-waiver.ts";

export const observationRoutes: Route[] = [observeRoute, listObservationsRoute, getObservationRoute, waiveRoute, endWaiverRoute];
