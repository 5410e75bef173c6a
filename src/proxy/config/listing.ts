// Asks a server for its tools.
import {
  CLIENT_CAPABILITIES_META_KEY,
  METHOD_NOT_FOUND,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
} from "@modelcontextprotocol/client";
import type { Json } from "#core/json.ts";
import { PROXY_LIMITS } from "#core/limits.ts";
import { child } from "#core/pointer.ts";
import { VERSION } from "#core/version.ts";
import type { OpenLink } from "../links/link.ts";
import { type JsonObject, objectAt, packetWith } from "../links/packet.ts";
import { Server } from "../server.ts";

const LAST_WITH_HANDSHAKE = "2025-11-25";
const FIRST_WITHOUT = "2026-07-28";

export interface Tool {
  name: string;
  readOnly: boolean;
  /** The names of its arguments, if its schema lists them all. */
  args: string[] | undefined;
}

export interface Listing {
  tools: Tool[];
  /** What the server calls itself, in the revisions that say so with each answer. */
  serverName: Json | undefined;
}

/** @throws If the server does not give the whole list. */
export async function listTools(server: Server, envelope: JsonObject): Promise<Listing> {
  const listing: Listing = { tools: [], serverName: undefined };
  let params: JsonObject = Object.keys(envelope).length > 0 ? { _meta: envelope } : {};
  for (let page = 0; page < PROXY_LIMITS.toolPages; page++) {
    const request = packetWith({ id: 0, method: "tools/list", params });
    const answer = await server.ask(request, PROXY_LIMITS.listMs);
    if (typeof answer === "string") throw new Error(`The server ${answer}.`);
    if (answer.error?.code === METHOD_NOT_FOUND) return listing;
    const { tools, nextCursor, _meta } = answer.result ?? {};
    if (!Array.isArray(tools))
      throw new Error(`The server did not list its tools: ${JSON.stringify(answer.error)}`);
    listing.tools.push(...tools.map(toolOf));
    listing.serverName = objectAt(_meta, SERVER_INFO_META_KEY).name;
    if (!nextCursor) return listing;
    params = { ...params, cursor: nextCursor };
  }
  throw new Error(`The server's list of tools has more than ${PROXY_LIMITS.toolPages} pages.`);
}

function toolOf(listed: Json): Tool {
  const schema = objectAt(listed, "inputSchema");
  const args = Object.keys(objectAt(schema, "properties"));
  return {
    name: String(child(listed, "name")),
    readOnly: objectAt(listed, "annotations").readOnlyHint === true,
    args: args.length > 0 && !schema.additionalProperties ? args : undefined,
  };
}

/** Starts a server with no host behind the proxy, lists its tools, and stops it. */
export async function askForTools(open: OpenLink, noise: (line: string) => void): Promise<Tool[]> {
  const server = new Server(open, { receive: () => {}, closed: () => {}, noise });
  try {
    const params = {
      protocolVersion: LAST_WITH_HANDSHAKE,
      capabilities: {},
      clientInfo: { name: "stillholds", version: VERSION },
    };
    const greeted = await server.ask(
      packetWith({ id: 0, method: "initialize", params }),
      PROXY_LIMITS.listMs,
    );
    const hasHandshake = typeof greeted === "object" && greeted.result !== undefined;
    if (hasHandshake) server.send(packetWith({ method: "notifications/initialized" }));
    const envelope = {
      [PROTOCOL_VERSION_META_KEY]: FIRST_WITHOUT,
      [CLIENT_CAPABILITIES_META_KEY]: {},
    };
    return (await listTools(server, hasHandshake ? {} : envelope)).tools;
  } finally {
    await server.close();
  }
}
