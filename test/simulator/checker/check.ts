import { allowsIn, passesIn, sightingsIn, statusesIn } from "./answers.ts";
import { doubtDenies } from "./doubt-denies.ts";
import { exactStaleness } from "./exact-staleness.ts";
import { buildModel } from "./model.ts";
import { settledChanges } from "./settled-changes.ts";
import { settling } from "./settling.ts";
import { singleUse } from "./single-use.ts";
import { trueReceipts } from "./true-receipts.ts";
import { wholeHistory } from "./whole-history.ts";

const RULES = {
  "promise 1": singleUse,
  "promise 2": settledChanges,
  "promise 3": exactStaleness,
  "promise 4": doubtDenies,
  "promise 5": trueReceipts,
  "promise 6": wholeHistory,
  settling,
};

/**
 * The first breach of each rule in one run. Nothing in this folder imports the product or looks
 * inside an object: `record` holds the clients' log, the target's commits and D1's events.
 */
export function check(record) {
  const model = buildModel(record.events);
  const run = {
    ...record,
    ...model,
    allows: allowsIn(record, model),
    statuses: statusesIn(record, model),
    sightings: sightingsIn(record),
    passes: passesIn(model),
  };
  return Object.entries(RULES).flatMap(([rule, breachesIn]) => {
    const [detail] = breachesIn(run);
    return detail ? { rule, detail } : [];
  });
}
