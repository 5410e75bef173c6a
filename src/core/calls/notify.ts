import type { EndpointAnswer, EndpointInput, EndpointList } from "../schemas/notification.ts";
import type { Nothing } from "./call.ts";

/** Lineages and sources both take these. */
export interface NotifyCalls {
  putEndpoint(input: EndpointInput & { name: string }): EndpointAnswer;
  listEndpoints(input: Nothing): EndpointList;
  removeEndpoint(input: { name: string }): { removed: boolean };
}
