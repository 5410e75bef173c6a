import { describe } from "vitest";
import { auditTests } from "./operations/audit.ts";
import { costTests } from "./operations/cost.ts";
import { doctorTests } from "./operations/doctor.ts";
import { requestTests } from "./operations/requests.ts";
import { restoreTests } from "./operations/restore.ts";
import { retentionTests } from "./operations/retention.ts";
import { sweepTests } from "./operations/sweeps.ts";
import { waiverTests } from "./operations/waivers.ts";

// One file, because each costs a start of workerd. Retention stops at the first event that is too
// young, so it comes before the tests that move the clock.
describe("retention", retentionTests);
describe("cost", costTests);
describe("requests", requestTests);
describe("audit", auditTests);
describe("waivers", waiverTests);
describe("restore and delete", restoreTests);
describe("sweeps", sweepTests);
describe("doctor", doctorTests);
