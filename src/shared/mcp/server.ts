import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
import { VERSION } from "#core/version.ts";
import { jsonSchemaOf } from "./json-schema.ts";
import type { Tool } from "./tool.ts";

export interface ServerOptions {
  tools: Tool[];
  /** Whether to list a tool. One that is left out must still refuse its calls by itself. */
  offers?(tool: Tool): boolean;
  /** What the model may know of an error. */
  explain(error: unknown): { code: string; detail: string };
}

const INSTRUCTIONS =
  "Stillholds says whether a stored claim or plan still rests on facts that hold. " +
  "Do not rely on anything stale. Suspect means that it could not be checked, so verify it yourself.";

function listing({ name, title, description, readOnly, input, output }: Tool) {
  return {
    name,
    title,
    description,
    inputSchema: jsonSchemaOf(input, "input"),
    outputSchema: jsonSchemaOf(output, "output"),
    annotations: { readOnlyHint: readOnly, destructiveHint: false },
  };
}

function resultOf(answer: object): CallToolResult {
  const text = JSON.stringify(answer);
  // Only an allow is a success, as over HTTP, for a client that looks no further.
  const isError = "allowed" in answer && answer.allowed !== true;
  return { content: [{ type: "text", text }], structuredContent: JSON.parse(text), isError };
}

/** A server for these tools. Each connection takes one of its own. */
export function createServer({ tools, offers = () => true, explain }: ServerOptions): Server {
  const server = new Server(
    { name: "stillholds", version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler("tools/list", () => ({
    tools: tools.filter(offers).map(listing),
  }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
    try {
      return resultOf(await tool.call(params.arguments));
    } catch (error) {
      const { code, detail } = explain(error);
      return { content: [{ type: "text", text: JSON.stringify({ code, detail }) }], isError: true };
    }
  });
  return server;
}
