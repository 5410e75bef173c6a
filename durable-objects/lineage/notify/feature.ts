import { endpointCalls } from "../../../src/platform/notify/endpoints.ts";
import { queueEvent } from "../../../src/platform/notify/queue.ts";
import { sendJob } from "../../../src/platform/notify/send-job.ts";
import type { Feature } from "../context.ts";

export const notifyFeature: Feature = {
  calls: endpointCalls,
  jobs: [sendJob],
  onEvent: queueEvent,
};
