import type { Route } from "../../http/route.ts";
import { createKeyRoute } from "./create.ts";
import { listKeysRoute } from "./list.ts";
import { revokeKeyRoute } from "./revoke.ts";
import { whoamiRoute } from "./whoami.ts";

export const keyRoutes: Route[] = [whoamiRoute, createKeyRoute, listKeysRoute, revokeKeyRoute];
