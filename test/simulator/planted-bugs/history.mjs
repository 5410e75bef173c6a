import { bug, LINEAGE } from "./bug.mjs";

/** Shipping events to D1. */
export const HISTORY = [
  bug(
    "promise 6",
    "drop events that D1 refused",
    "src/platform/object/shipper.ts",
    "unchanged ? undefined : listing);",
    "unchanged ? undefined : listing).catch(() => {});",
  ),
  bug(
    "promise 6",
    "ship again what D1 took without answering",
    "src/platform/object/shipper.ts",
    "own?.hash === found.hash",
    "false",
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
