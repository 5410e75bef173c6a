import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { VERSION } from "#core/version.ts";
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

/** The server asks the client for nothing, and the default validator compiles code, which Workers forbid. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("This server sends no requests whose answers need validating.");
  },
};

function jsonSchemaOf(schema: z.ZodObject) {
  // As `input`, an object stays open, so a newer service may add fields to its answers.
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      // The name that OpenAPI uses is a keyword of an old draft, and clients refuse it.
      delete jsonSchema.id;
    },
  });
  return { ...json, type: "object" };
}

function listing({ name, title, description, readOnly, input, output }: Tool) {
  return {
    name,
    title,
    description,
    inputSchema: jsonSchemaOf(input),
    outputSchema: jsonSchemaOf(output),
    annotations: { readOnlyHint: readOnly, destructiveHint: false },
  };
}

function resultOf(answer: object): CallToolResult {
  const text = JSON.stringify(answer);
  // Only an allow is a success, as over HTTP, for a client that looks no further.
  const isError = "allowed" in answer && answer.allowed !== true;
  return { content: [{ type: "text", text }], structuredContent: JSON.parse(text), isError };
}

/** A server for these tools. Connect it to a transport. */
export function createServer({ tools, offers = () => true, explain }: ServerOptions): Server {
  const server = new Server(
    { name: "stillholds", version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, jsonSchemaValidator: NO_VALIDATOR },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.filter(offers).map(listing),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${params.name}.`);
    try {
      return resultOf(await tool.call(params.arguments));
    } catch (error) {
      const { code, detail } = explain(error);
      return { content: [{ type: "text", text: JSON.stringify({ code, detail }) }], isError: true };
    }
  });
  return server;
}
