export * from "../../../src/platform/notify/tables.ts";
