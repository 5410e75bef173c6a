// A server on the official SDK, with one of each thing that a proxy must pass through.
import { fileURLToPath } from "node:url";
import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const READ = { annotations: { readOnlyHint: true } };

export function createServer(state) {
  const server = new McpServer({ name: "Tea shop", version: "1" });
  const inputSchema = z.object({ shelf: z.string().meta({ "x-mcp-header": "Shelf" }) });
  server.registerTool("stock", { ...READ, inputSchema }, () => text({ tea: state.tea }));
  server.registerTool("process", READ, () => text({ pid: process.pid, env: process.env }));
  server.registerTool("cancellations", READ, () => text(state.cancellations));
  server.registerTool("brew", READ, async ({ mcpReq: { _meta, notify, signal } }) => {
    await notify({
      method: "notifications/progress",
      params: { progressToken: _meta.progressToken, progress: 1 },
    });
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return text(++state.cancellations);
  });
  server.registerTool("sell", {}, ({ mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "count");
    const requestedSchema = { type: "object", properties: { cups: { type: "number" } } };
    if (!answer)
      return inputRequired({
        inputRequests: { count: inputRequired.elicit({ message: "How many?", requestedSchema }) },
      });
    state.tea -= answer.cups;
    return text("sold");
  });
  server.registerTool("extend", {}, () => {
    server.registerTool("pour", {}, () => text("poured"));
    return text("extended");
  });
  server.registerResource("menu", "shop://menu", {}, ({ href }) => ({
    contents: [{ uri: href, text: "Assam" }],
  }));
  server.registerPrompt("greet", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "Hello" } }],
  }));
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const state = { tea: 9, cancellations: 0 };
  serveStdio(() => createServer(state));
  if (process.argv.includes("--stubborn")) {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
  }
}
