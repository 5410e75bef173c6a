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
    "keep the holds of a lineage with no store when the clock goes back",
    "src/platform/object/context.ts",
    "this.onClockSetBack(from - time);\n      return;",
    "return;",
    { needs: ["clocks"], seed: 667 },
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
