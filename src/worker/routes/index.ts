import * as z from "zod";
import { openApiDocument } from "../http/openapi.ts";
import { json } from "../http/respond.ts";
import { type Route, route } from "../http/route.ts";
import { adapterRoutes } from "./adapters.ts";
import { approvalRoutes } from "./approvals.ts";
import { artifactRoutes } from "./artifacts.ts";
import { attemptRoutes } from "./attempts.ts";
import { decisionRoutes } from "./decisions.ts";
import { endpointRoutes } from "./endpoints.ts";
import { keyRoutes } from "./keys.ts";
import { leaseRoutes } from "./leases.ts";
import { lineageRoutes } from "./lineages.ts";
import { mcpRoute } from "./mcp.ts";
import { observationRoutes } from "./observations.ts";
import { overviewRoutes } from "./overview.ts";
import { ruleRoutes } from "./rules.ts";
import { serviceRoutes } from "./service.ts";
import { signingKeyRoutes } from "./signing-keys.ts";
import { sourceRoutes } from "./sources.ts";

let document: object | undefined;

/** Every route of the service. The app and the OpenAPI document are both made from this list. */
export const routes: Route[] = [
  ...serviceRoutes,
  ...overviewRoutes,
  ...keyRoutes,
  ...ruleRoutes,
  ...lineageRoutes,
  ...observationRoutes,
  ...artifactRoutes,
  ...leaseRoutes,
  ...approvalRoutes,
  ...adapterRoutes,
  ...attemptRoutes,
  ...signingKeyRoutes,
  ...sourceRoutes,
  ...endpointRoutes,
  ...decisionRoutes,
  mcpRoute,
  route({
    id: "openapi",
    method: "get",
    path: "/openapi.json",
    summary: "Describe this API",
    access: "public",
    answer: z.record(z.string(), z.unknown()),
    handle() {
      document ??= openApiDocument(routes);
      return json(document);
    },
  }),
];
