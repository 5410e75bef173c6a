import { callerInfo } from "#core/schemas/key.ts";
import { route } from "../../http/route.ts";

export const whoamiRoute = route({
  id: "whoami",
  method: "get",
  path: "/v1/whoami",
  summary: "Describe the calling key",
  access: "anyKey",
  answer: callerInfo,
  handle: ({ caller }) => caller,
});
