import { describe } from "vitest";
import { auditTests } from "./operations/audit.ts";

// One file, because each costs a start of workerd.
describe("audit", auditTests);
