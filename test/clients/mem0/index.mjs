// The client reads this as it loads, so the import has to come after.
process.env.MEM0_TELEMETRY = "false";

export const { MemoryClient } = await import("mem0ai");
