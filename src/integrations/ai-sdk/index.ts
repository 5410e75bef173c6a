export { isToolDenial, type ToolDenial } from "./denial.ts";
export { guardTool, idempotencyKeyOf } from "./guard-tool.ts";
export type { GuardToolOptions } from "./proposal.ts";
