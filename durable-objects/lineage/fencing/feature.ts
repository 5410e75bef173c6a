import type { Feature } from "../context.ts";

export const fencingFeature: Feature = { calls: {} };
