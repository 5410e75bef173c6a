import { bug, LINEAGE } from "./bug.mjs";

/** A clock that goes back. */
export const CLOCKS = [
  bug(
    "promise 1",
    "wait for a clock that was ahead",
    "src/platform/object/context.ts",
    "this.now - time > CLOCK_WAIT_MS",
    "false",
    { needs: ["clocks"] },
  ),
  bug(
    "promise 4",
    "keep validities when the clock goes back",
    `${LINEAGE}/health/clock.ts`,
    "  endTimedTrust(context,",
    "  String(context,",
    { needs: ["clocks"] },
  ),
];
