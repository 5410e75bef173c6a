import * as z from "zod";
import { route } from "../http/route.ts";

/** One message only: a batch would be a fan-out that no limit on requests counts. */
const message = z.looseObject({ jsonrpc: z.literal("2.0") });

export const mcpRoute = route({
  id: "mcp",
  method: "post",
  path: "/mcp",
  summary: "Send one Model Context Protocol message",
  access: "anyKey",
  body: message,
  answer: message,
  // The protocol's schemas are built on first use, so that other requests never wait for them.
  handle: async (call) => (await import("../mcp.ts")).answer(call),
});
