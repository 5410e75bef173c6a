import { bug, LINEAGE } from "./bug.mjs";

const EXPIRE = `${LINEAGE}/cleanup/expire.ts`;
const needs = ["expiry"];

/** Expiry, and the small store that it leaves. */
export const EXPIRY = [
  bug(
    "promise 1",
    "free used onceKeys when a lineage expires",
    `${LINEAGE}/cleanup/remove.ts`,
    "  context.holds.clear();\n",
    '  context.holds.clear();\n  if (reason) context.sql.exec("delete from once_keys");\n',
    { needs },
  ),
  bug(
    "promise 2",
    "give a generation twice after an expiry",
    `${LINEAGE}/cleanup/remove.ts`,
    "  raiseFloorAboveFacts(context);\n",
    "  if (!reason) raiseFloorAboveFacts(context);\n",
    { needs },
  ),
  bug(
    "promise 6",
    "expire a lineage that was used a moment ago",
    EXPIRE,
    "?? 0) + limit;",
    "?? 0) + 0;",
    { needs },
  ),
  bug(
    "promise 6",
    "expire under an open lease or an unknown outcome",
    EXPIRE,
    "return leasesEndAt < NEVER ? Math.max(idleAt, leasesEndAt) : null;",
    "return idleAt;",
    { needs },
  ),
  bug(
    "promise 6",
    "expire under an open approval",
    EXPIRE,
    "if (isUnfinished(context)) return null;",
    "if (isFaulted(context) || unsettledAttempt(context)) return null;",
    { needs: [...needs, "approvals"] },
  ),
  bug(
    "promise 1",
    "lose used onceKeys when a small store grows",
    "src/platform/object/store.ts",
    "filled.includes(name)",
    "filled.includes(name) && name !== 'once_keys'",
  ),
];
