import { allowsIn, passesIn, sightingsIn, statusesIn } from "./answers.ts";
import { approvedOnce } from "./approved-once.ts";
import { carriedForward } from "./carried-forward.ts";
import { doubtDenies } from "./doubt-denies.ts";
import { exactStaleness } from "./exact-staleness.ts";
import { idleExpiry } from "./idle-expiry.ts";
import { buildModel } from "./model.ts";
import { movedRecords } from "./moved-records.ts";
import { nothingLost } from "./nothing-lost.ts";
import { safeRetries } from "./retries.ts";
import { rulesMet } from "./rules-met.ts";
import { settledChanges } from "./settled-changes.ts";
import { settling } from "./settling.ts";
import { singleUse } from "./single-use.ts";
import { trueReceipts } from "./true-receipts.ts";
import { wholeHistory } from "./whole-history.ts";

const RULES = {
  "promise 1": [singleUse, safeRetries],
  "promise 2": [settledChanges, carriedForward],
  "promise 3": [exactStaleness],
  "promise 4": [doubtDenies],
  "promise 5": [trueReceipts, movedRecords],
  "promise 6": [wholeHistory, nothingLost, idleExpiry],
  "promise 7": [approvedOnce],
  rules: [rulesMet],
  settling: [settling],
};

/**
 * The first breach of each rule in one run. Nothing in this folder imports the product or asks an
 * object what it believes: `record` holds the clients' log, the world's deeds, the target's commits,
 * the journal of committed events, and D1's rows.
 */
export function check(record) {
  const run = buildModel(record);
  run.allows = allowsIn(run);
  run.statuses = statusesIn(run);
  run.sightings = sightingsIn(run);
  run.passes = passesIn(run);
  return Object.entries(RULES).flatMap(([rule, checks]) => {
    const [detail] = checks.flatMap((breachesIn) => breachesIn(run).next().value ?? []);
    return detail ? { rule, detail } : [];
  });
}
