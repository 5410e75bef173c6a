import type { Env } from "../platform/env.ts";
import { app } from "./app.ts";
import { scheduled } from "./cron/scheduled.ts";

export { Lineage } from "../../durable-objects/lineage/index.ts";
export { Source } from "../../durable-objects/source/index.ts";

export default { fetch: app.fetch, scheduled } satisfies ExportedHandler<Env>;
