import type { Feature } from "../context.ts";

export const notifyFeature: Feature = { calls: {} };
