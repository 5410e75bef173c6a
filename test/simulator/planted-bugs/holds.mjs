import { bug, LINEAGE, SOURCE } from "./bug.mjs";

/** Holds, deliveries and settling. */
export const HOLDS = [
  bug(
    "promise 2",
    "settle without waiting for holders",
    `${SOURCE}/holds/settle.ts`,
    "isSettled(context, change)",
    "true",
    { needs: ["holds"] },
  ),
  bug(
    "promise 2",
    "take a lost delivery as confirmed",
    `${SOURCE}/holds/deliver.ts`,
    "if (!answer) return false;",
    "if (!answer) break;",
    { needs: ["holds"] },
  ),
  bug(
    "promise 2",
    "let holds run for ever",
    `${LINEAGE}/holds/book.ts`,
    "entry.copy !== null && now < entry.until",
    "entry.copy !== null",
    { needs: ["holds"] },
  ),
  bug(
    "promise 2",
    "forget a delivery that overtakes a hold",
    `${LINEAGE}/holds/book.ts`,
    "held.request?.deliveredMeanwhile.push(delivery);",
    "",
    { needs: ["holds"] },
  ),
  bug(
    "promise 4",
    "date a suspicion by the source's clock",
    `${LINEAGE}/holds/copies.ts`,
    "Math.min(copy.doubtAt ?? now, now)",
    "copy.doubtAt",
    { needs: ["holds"] },
  ),
];
