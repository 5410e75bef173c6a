import { LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import { standardVerifier } from "#shared/signatures.ts";
import { describeStored } from "../../facts.ts";
import type { SourceKind } from "../kind.ts";
import { exportFacts, restoreFact } from "./backup.ts";
import { redateEvents } from "./heard.ts";
import { observe } from "./observe.ts";
import { eventOrder, seenEvents } from "./tables.ts";
import { takeEvent } from "./webhook.ts";

const STANDARD_SECRET =
  /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

/** Facts that callers write, through the API or by Standard Webhooks. */
export const push = {
  split: (_, { webhookSecret, ...config }) => ({ config, webhookSecret }),
  tables: [seenEvents, eventOrder],
  redate: redateEvents,
  read(context, { keys, at }) {
    if (at !== undefined) throw invalidField("at", "has a meaning for a github source only");
    return describeStored(context, keys);
  },
  webhooks: {
    keptBytes: LIMITS.bodyBytes,
    requireSecret(secret) {
      if (STANDARD_SECRET.test(secret)) return;
      throw invalidField("webhookSecret", "must be whsec_ and then 24 to 64 bytes in base64");
    },
    verifier: standardVerifier,
    take: takeEvent,
  },
  observed: { observe, exportFacts, restoreFact },
} satisfies SourceKind<"push">;
