import { bug, LINEAGE } from "./bug.mjs";

const needs = ["rollback"];

/** A store that goes back, or is lost, with no export and nobody told. */
export const ROLLBACK = [
  bug(
    "promise 1",
    "answer before the store is compared with history",
    "src/platform/object/host.ts",
    "context.stored) await context.checkStore();",
    "context.stored) context.checkStore();",
    { needs },
  ),
  bug(
    "promise 1",
    "let a gate slip behind the write that remakes a lost store",
    "src/platform/object/host.ts",
    "if (context.checkStore && context.stored) await context.checkStore();",
    "await (context.stored && context.checkStore?.());",
    { needs },
  ),
  bug(
    "promise 2",
    "trust a store that is behind its history",
    `${LINEAGE}/backup/catch-up.ts`,
    "if (found.seq < shipped.seq) {",
    "if (found.seq > shipped.seq) return; else {",
    { needs },
  ),
];
