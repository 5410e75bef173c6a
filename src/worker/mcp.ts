import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { hasScope, requireReach, requireScope, requireVisible, type Scope } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { logError } from "#platform/log.ts";
import { createServer } from "#shared/mcp/server.ts";
import { type ServicePort, serviceTools } from "#shared/mcp/service-tools.ts";
import { lineageOf } from "./http/lineage-path.ts";
import { paceRefusal } from "./http/rate-limit.ts";
import { json } from "./http/respond.ts";
import type { Call } from "./http/route.ts";

type McpCall = Call<unknown, unknown, unknown>;

function portFor({ env, execution, caller }: McpCall): ServicePort {
  const open = (lineage: string, scope: Scope) => {
    requireScope(caller, scope);
    (scope === "read" ? requireVisible : requireReach)(caller, lineage);
    return lineageOf({ env, execution, caller, params: { lineage } });
  };
  return {
    getArtifact: async (lineage, which) =>
      (await open(lineage, "read")("getArtifact", which)).artifact,
    async gate(lineage, input) {
      const decision = await open(lineage, "gate")("gateOnce", input);
      if (!decision.allowed) await paceRefusal(env, caller.id);
      return decision;
    },
    reconcile: (lineage, after) => open(lineage, "read")("reconcile", { after }),
    isFaulted: async (lineage) => (await open(lineage, "read")("status", {})).faulted,
  };
}

function explain(error: unknown) {
  if (error instanceof Refusal) return error.problem;
  logError("request_failed", error);
  return { code: "internal_error", detail: "The tool failed. The service's log has the cause." };
}

/** The revisions up to 2025-11-25. The SDK's own handler would answer them with an event stream. */
async function answerEarlier(server: Server, { request, body }: McpCall): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody: body });
}

/** The tools never change, so there is nothing to subscribe to. */
function answerCurrent(server: Server, { request, body }: McpCall): Promise<Response> {
  const handler = createMcpHandler(() => server, { legacy: "reject", maxSubscriptions: 0 });
  return handler.fetch(request, { parsedBody: body });
}

/** Each request has a server of its own, so there is no session, and no key outlives its request. */
export async function answer(call: McpCall): Promise<Response> {
  const server = createServer({
    tools: serviceTools(portFor(call)),
    offers: ({ scope }) => scope === undefined || hasScope(call.caller, scope),
    explain,
  });
  const isEarlier = await isLegacyRequest(call.request, call.body);
  try {
    const response = await (isEarlier ? answerEarlier : answerCurrent)(server, call);
    if (response.body) return json(await response.json(), response.status);
    response.headers.set("access-control-allow-origin", "*");
    return response;
  } finally {
    await server.close();
  }
}
