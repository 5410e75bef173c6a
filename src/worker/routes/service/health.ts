import * as z from "zod";
import { VERSION } from "#core/version.ts";
import { route } from "../../http/route.ts";

export const healthRoute = route({
  id: "health",
  method: "get",
  path: "/health",
  summary: "Say that the Worker is running",
  access: "public",
  answer: z.object({ ok: z.literal(true), version: z.string() }),
  handle: () => ({ ok: true as const, version: VERSION }),
});
