import { SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Json } from "#core/json.ts";
import { child } from "#core/pointer.ts";
import type { OpenLink } from "./link.ts";
import { isRequest, isStateless, objectAt, type Packet, packetOf } from "./packet.ts";

const GOODBYE_MS = 1000;

/** A server that speaks Streamable HTTP. */
export function urlLink(url: URL, headers: Record<string, string>): OpenLink {
  return (events) => {
    /** The SDK writes a message out again, which would round its long numbers. */
    const originals = new Map<unknown, string>();
    const transport = new StreamableHTTPClientTransport(url, {
      requestInit: { headers },
      fetch: (to, init) => fetch(to, { ...init, body: originals.get(init?.body) ?? init?.body }),
    });
    const open = new Map<Json | undefined, { request: Packet; stream: AbortController }>();
    const schemas = new Map<Json | undefined, Json | undefined>();
    /** No request may overtake the end of the handshake. */
    let greeted: Promise<void> = transport.start();

    transport.onmessage = (message) => {
      const packet = packetOf(JSON.stringify(message));
      const answered = packet.method === undefined ? open.get(packet.id)?.request : undefined;
      if (answered) open.delete(packet.id);
      const { protocolVersion, tools } = packet.result ?? {};
      if (answered?.method === "initialize" && typeof protocolVersion === "string")
        transport.setProtocolVersion(protocolVersion);
      if (answered?.method === "tools/list" && Array.isArray(tools))
        for (const tool of tools) schemas.set(child(tool, "name"), child(tool, "inputSchema"));
      events.receive(packet);
    };

    async function post(packet: Packet, stream: AbortController): Promise<void> {
      const { id, params } = packet;
      // It was cancelled while it waited for the handshake.
      if (isRequest(packet) && !open.has(id)) return;
      const lose = (why: string) => {
        if (isRequest(packet) && open.delete(id)) events.lost(packet.id, why);
      };
      const message = JSON.parse(packet.text);
      const body = JSON.stringify(message);
      originals.set(body, packet.text);
      await transport
        .send(message, {
          requestSignal: stream.signal,
          onRequestStreamEnd: () => lose("ended the stream without an answer"),
          headers: isStateless(packet)
            ? parameterHeaders(schemas.get(params.name), params.arguments)
            : {},
        })
        .catch((error: unknown) => {
          const status = error instanceof SdkHttpError ? error.status : undefined;
          lose(status ? `answered with HTTP ${status}` : "could not be reached");
          if (status === 404 && transport.sessionId) events.closed("has ended the session");
        });
      originals.delete(body);
    }

    return {
      send(packet) {
        const { requestId } = packet.params;
        const cancelled = packet.method === "notifications/cancelled" && open.get(requestId);
        if (cancelled) open.delete(requestId);
        // With no session, closing a request's stream is how it is cancelled.
        if (cancelled && isStateless(cancelled.request)) return cancelled.stream.abort();
        const stream = new AbortController();
        if (isRequest(packet)) open.set(packet.id, { request: packet, stream });
        const sent = greeted.then(() => post(packet, stream));
        if (packet.method === "notifications/initialized") greeted = sent;
      },
      async close() {
        const timer = setTimeout(() => transport.close(), GOODBYE_MS);
        await transport.terminateSession().catch(() => {});
        clearTimeout(timer);
        await transport.close();
      },
    };
  };
}

/** A tool's schema can ask, with `x-mcp-header`, that an argument be repeated in a header. */
function parameterHeaders(
  schema: Json | undefined,
  value: Json | undefined,
): Record<string, string> {
  const name = child(schema, "x-mcp-header");
  if (typeof name === "string" && value !== undefined && typeof value !== "object") {
    const text = String(value);
    const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !text.startsWith("=?base64?");
    const encoded = isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
    return { [`Mcp-Param-${name}`]: encoded };
  }
  const nested = Object.entries(objectAt(schema, "properties"));
  return Object.assign({}, ...nested.map(([key, of]) => parameterHeaders(of, child(value, key))));
}
