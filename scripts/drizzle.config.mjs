const inBothObjects = ["src/platform/object/tables.ts", "durable-objects/notify/tables.ts"];

export const STORES = {
  d1: ["src/platform/tables/*.ts", "src/worker/**/tables.ts"],
  lineage: [...inBothObjects, "durable-objects/lineage/**/tables.ts"],
  source: [...inBothObjects, "durable-objects/source/**/tables.ts"],
};

const store = process.env.STORE;

export default { dialect: "sqlite", schema: STORES[store], out: `migrations/${store}` };
