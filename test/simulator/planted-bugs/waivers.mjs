import { bug, LINEAGE } from "./bug.mjs";

/** What a waiver may cover. */
export const WAIVERS = [
  bug(
    "promise 4",
    "waive a change that was heard of",
    `${LINEAGE}/facts/observe.ts`,
    "noteRefusedChanges(context, [input], caller);",
    "",
    { needs: ["waivers"] },
  ),
  bug(
    "promise 4",
    "waive a change that a refused batch told of",
    `${LINEAGE}/graph/publish.ts`,
    "() => noteRefusedChanges(context, observations, caller),",
    "undefined,",
    { needs: ["waivers"] },
  ),
  bug(
    "promise 4",
    "waive at any assurance",
    `${LINEAGE}/gate/load.ts`,
    'waivable: terms.assurance === "declared"',
    "waivable: true",
    { needs: ["waivers"] },
  ),
  bug(
    "promise 4",
    "waive beyond a key's prefixes",
    `${LINEAGE}/facts/waive.ts`,
    "if (source !== undefined) requireReach(caller, source);",
    "",
    { needs: ["waivers"] },
  ),
];
