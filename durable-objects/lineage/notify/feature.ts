import { endpointCalls } from "#objects/notify/endpoints.ts";
import { queueEvent } from "#objects/notify/queue.ts";
import { sendJob } from "#objects/notify/send-job.ts";
import type { Feature } from "../context.ts";

export const notifyFeature: Feature = {
  calls: endpointCalls,
  jobs: [sendJob],
  onEvent: queueEvent,
};
