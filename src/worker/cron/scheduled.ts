import type { Env } from "../../platform/env.ts";

export async function scheduled(
  _controller: ScheduledController,
  _env: Env,
  _execution: ExecutionContext,
): Promise<void> {}
