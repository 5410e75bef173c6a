export type { DecisionPage, DecisionRecord, Explanation } from "../../core/schemas/audit.ts";
export type { Operations } from "./operations.ts";
