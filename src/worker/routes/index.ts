import type { Route } from "../http/route.ts";
import { mcpRoute } from "../mcp/route.ts";
import { artifactRoutes } from "./artifacts/index.ts";
import { fencingRoutes } from "./fencing/index.ts";
import { keyRoutes } from "./keys/index.ts";
import { leaseRoutes } from "./leases/index.ts";
import { lineageRoutes } from "./lineages/index.ts";
import { observationRoutes } from "./observations/index.ts";
import { operationsRoutes } from "./operations/index.ts";
import { healthRoute } from "./service/health.ts";
import { openApiRoute } from "./service/openapi.ts";
import { sourceRoutes } from "./sources/index.ts";

export const routes: Route[] = [
  healthRoute,
  openApiRoute(() => routes),
  ...keyRoutes,
  ...lineageRoutes,
  ...observationRoutes,
  ...artifactRoutes,
  ...leaseRoutes,
  ...fencingRoutes,
  ...sourceRoutes,
  ...operationsRoutes,
  mcpRoute,
];
