import { bug, LINEAGE } from "./bug.mjs";

/** Shipping events to D1. */
export const HISTORY = [
  bug(
    "promise 6",
    "drop events that D1 refused",
    "src/platform/object/shipper.ts",
    "history.append(context, events, listing),",
    "history.append(context, events, listing).catch(() => {}),",
  ),
  bug(
    "promise 6",
    "ship again what D1 took without answering",
    "src/platform/object/shipper.ts",
    "own?.hash === found.hash",
    "false",
  ),
  bug(
    "promise 6",
    "look for every chain in the first database",
    "src/platform/history/placement.ts",
    "return row ? (row.number ?? undefined) : FIRST_DATABASE;",
    "return row?.number ? FIRST_DATABASE : undefined;",
    { needs: ["databases"] },
  ),
  bug(
    "promise 6",
    "use the first database in place of one that is not bound",
    "src/platform/databases.ts",
    "const binding = bindingOf(env, number);",
    "const binding = bindingOf(env, number) ?? env.DB;",
    { needs: ["databases"] },
  ),
  bug(
    "promise 6",
    "read a lost lineage's chain back from the first database",
    "src/platform/history/d1-store.ts",
    "const number = await placeOf(stream, findPlace);",
    "const number = FIRST_DATABASE;",
    { needs: ["databases", "restores"], seed: 502 },
  ),
  bug(
    "settling",
    "give up on D1 after one failure",
    "src/platform/object/host.ts",
    "until - this.context.now > LONGEST_REST_MS ? 0 : until",
    "until && Infinity",
  ),
  bug(
    "promise 6",
    "put a value in history",
    `${LINEAGE}/facts/store-fact.ts`,
    "    ...observationOf(context, fact),\n    previous:",
    "    ...observationOf(context, fact),\n    value,\n    previous:",
  ),
];
