import { bug, LINEAGE } from "./bug.mjs";

/** Pins with fields or a condition. */
export const NARROW_PINS = [
  bug(
    "promise 2",
    "judge no narrow pin at a change",
    `${LINEAGE}/facts/store-fact.ts`,
    "judgePins(context, fact, before.generation)",
    "[]",
    { needs: ["narrow"] },
  ),
  bug(
    "promise 2",
    "let small steps add up past a condition",
    `${LINEAGE}/pins/judge-pins.ts`,
    " && !needsPinnedValue(pin.terms)",
    "",
    { needs: ["narrow"] },
  ),
  bug(
    "promise 2",
    "hold on a version with no value",
    `${LINEAGE}/pins/judge-pins.ts`,
    "if (failure) return broken",
    'if (failure && failure !== "no_value") return broken',
    { needs: ["narrow"] },
  ),
  bug(
    "promise 2",
    "hold on a condition that fails",
    "src/core/narrowing/judge.ts",
    'result.failure === "error" ? "condition_failed"',
    'result.failure === "error" ? undefined',
    { needs: ["narrow"] },
  ),
  bug(
    "promise 2",
    "judge no narrow pin on a read by value",
    `${LINEAGE}/gate/reads.ts`,
    "return failure !== undefined &&",
    "return false &&",
    { needs: ["narrow"] },
  ),
  bug(
    "promise 3",
    "make narrow pins stale at every change",
    `${LINEAGE}/graph/invalidate.ts`,
    "and e.pins is null",
    "",
    { needs: ["narrow"] },
  ),
];
