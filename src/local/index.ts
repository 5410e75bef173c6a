// The built Worker. `serve` runs the exports that follow the plain ones: see worker-options.ts there.

import worker from "#worker/index.ts";
import { alarmsOf, type LocalEnv } from "./env.ts";
import { reaching } from "./reach.ts";
import { letTimersRun } from "./timers.ts";

export { default, Lineage, Source } from "#worker/index.ts";
export { Alarms } from "./alarms.ts";
export { LocalLineage, LocalSource } from "./objects.ts";

let bound: LocalEnv | undefined;

/** All that the service's port leads to. Cron is no part of it, so that a client cannot run it. */
export const Public = {
  async fetch(request, env, execution) {
    await letTimersRun();
    bound ??= reaching(env, "worker");
    return worker.fetch(request, bound, execution);
  },
} satisfies ExportedHandler<LocalEnv>;

/** What only `serve` itself calls: once when it starts, and for each run of Cron. */
export const Operator = {
  async fetch(_, env) {
    await alarmsOf(env).start();
    return new Response();
  },
  async scheduled(controller, env) {
    await Promise.all([
      alarmsOf(env).start(),
      worker.scheduled(controller, reaching(env, "worker")),
    ]);
  },
} satisfies ExportedHandler<LocalEnv>;
