export * from "#objects/notify/tables.ts";
