import type { Feature } from "../context.ts";

export const operationsFeature: Feature = { calls: {} };
