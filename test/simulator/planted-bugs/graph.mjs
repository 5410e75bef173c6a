import { bug, LINEAGE } from "./bug.mjs";

/** Facts, staleness and doubt. */
export const GRAPH = [
  bug(
    "promise 3",
    "invalidate along optional edges",
    `${LINEAGE}/graph/invalidate.ts`,
    "e.generation = ?2 and e.required = 1",
    "e.generation = ?2",
  ),
  bug(
    "promise 3",
    "supersede with the same content",
    `${LINEAGE}/graph/add-revision.ts`,
    "head.liveContent !== content",
    "true",
  ),
  bug(
    "promise 3",
    "recover without recomputing",
    `${LINEAGE}/health/recover.ts`,
    "(row.cause === null) === (grounds === undefined)",
    "true",
  ),
  bug(
    "promise 4",
    "take what could not be checked as a pass",
    `${LINEAGE}/graph/doubts.ts`,
    "suspect.push({ ...suspicionOf(fact), claim: claimBehind(context, nameOf(fact), pin) })",
    "continue",
  ),
  bug(
    "promise 4",
    "keep a closure's verdict past its deadline",
    `${LINEAGE}/graph/closure.ts`,
    "closure.noDoubt?.doubts === doubts && now < closure.noDoubt.until",
    "closure.noDoubt",
  ),
  bug(
    "promise 4",
    "clear suspicion with an earlier reading",
    "src/core/fact.ts",
    "write.observedAt < notBefore",
    "false",
  ),
  bug(
    "promise 2",
    "carry a person's decision forward",
    `${LINEAGE}/graph/carry-forward.ts`,
    "isPersons &&",
    "false &&",
  ),
  bug(
    "promise 2",
    "carry forward beyond a key's prefixes",
    `${LINEAGE}/graph/carry-forward.ts`,
    "requireVisible(caller, source);",
    ";",
  ),
];
