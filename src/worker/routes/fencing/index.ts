import type { Route } from "../../http/route.ts";
import { deleteAdapterRoute } from "./delete-adapter.ts";
import { dismissAttemptRoute } from "./dismiss.ts";
import { executeRoute } from "./execute.ts";
import { getAdapterRoute } from "./get-adapter.ts";
import { getAttemptRoute } from "./get-attempt.ts";
import { listAdaptersRoute } from "./list-adapters.ts";
import { listAttemptsRoute } from "./list-attempts.ts";
import { prepareRoute } from "./prepare.ts";
import { putAdapterRoute } from "./put-adapter.ts";
import { getReceiptRoute } from "./receipt.ts";
import { recoverAttemptRoute } from "./recover.ts";
import { recordResultRoute } from "./result.ts";
import { rotateSigningKeyRoute } from "./rotate-key.ts";
import { getSigningKeysRoute } from "./signing-keys.ts";

export const fencingRoutes: Route[] = [
  putAdapterRoute,
  getAdapterRoute,
  listAdaptersRoute,
  deleteAdapterRoute,
  prepareRoute,
  executeRoute,
  recordResultRoute,
  recoverAttemptRoute,
  dismissAttemptRoute,
  getAttemptRoute,
  listAttemptsRoute,
  getReceiptRoute,
  getSigningKeysRoute,
  rotateSigningKeyRoute,
];
