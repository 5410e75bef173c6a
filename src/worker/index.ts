import type { Env } from "#platform/env.ts";
import { app } from "./app.ts";
import { scheduled } from "./cron/scheduled.ts";

export { Lineage } from "#objects/lineage/index.ts";
export { Source } from "#objects/source/index.ts";

export default { fetch: app.fetch, scheduled } satisfies ExportedHandler<Env>;
