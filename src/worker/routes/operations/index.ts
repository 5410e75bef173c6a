import type { Route } from "../../http/route.ts";
import { explainRoute } from "./explain.ts";
import { findDecisionsRoute } from "./find-decisions.ts";
import { listDecisionsRoute } from "./list-decisions.ts";

export const operationsRoutes: Route[] = [listDecisionsRoute, findDecisionsRoute, explainRoute];
