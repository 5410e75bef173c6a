import { bug } from "./bug.mjs";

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
];
