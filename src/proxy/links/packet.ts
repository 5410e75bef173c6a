// One JSON-RPC message. It travels as the text that it came in, so that nothing in it is changed.
import { PROTOCOL_VERSION_META_KEY } from "@modelcontextprotocol/client";
import type { Json } from "#core/json.ts";
import { child, isObject } from "#core/pointer.ts";

export type JsonObject = { [key: string]: Json };
export type RequestId = string | number;

export interface Packet {
  text: string;
  /** A notification has none. */
  id: RequestId | undefined;
  /** An answer has none. */
  method: string | undefined;
  params: JsonObject;
  result: JsonObject | undefined;
  error: JsonObject | undefined;
}

export type Request = Packet & { id: RequestId; method: string };

export const isRequest = (packet: Packet): packet is Request =>
  packet.id !== undefined && packet.method !== undefined;

/** The object under a key, or an empty one. */
export function objectAt(value: Json | undefined, key: string): JsonObject {
  const found = child(value, key);
  return isObject(found) ? found : {};
}

/**
 * It asks for no more than routing needs, since the other side may accept `"params": null` or the like.
 *
 * @throws If the text is not one JSON-RPC message.
 */
export function packetOf(text: string): Packet {
  const message = parseExactly(text);
  const [id, method, result, error] = ["id", "method", "result", "error"].map((key) =>
    child(message, key),
  );
  const isAnswer = method === undefined && (isObject(result) || isObject(error));
  if (child(message, "jsonrpc") !== "2.0" || !(isAnswer || typeof method === "string"))
    throw new SyntaxError("It is not one JSON-RPC message.");
  return {
    text,
    id: typeof id === "string" || typeof id === "number" ? id : undefined,
    method: typeof method === "string" ? method : undefined,
    params: objectAt(message, "params"),
    result: isObject(result) ? result : undefined,
    error: isObject(error) ? error : undefined,
  };
}

export function packetWith(members: JsonObject): Packet {
  return packetOf(JSON.stringify({ jsonrpc: "2.0", ...members }));
}

/** From revision 2026-07-28 on there is no handshake, and each request says these things itself. */
export function envelopeOf({ params }: Packet): JsonObject {
  const meta = objectAt(params, "_meta");
  if (!(PROTOCOL_VERSION_META_KEY in meta)) return {};
  const isEnvelope = ([key]: [string, Json]) => key.startsWith("io.modelcontextprotocol/");
  return Object.fromEntries(Object.entries(meta).filter(isEnvelope));
}

export const isStateless = (request: Packet): boolean =>
  PROTOCOL_VERSION_META_KEY in objectAt(request.params, "_meta");

/** A tool's error, which a host shows to the model. */
export function toolError(request: Request, text: string): Packet {
  const result = { content: [{ type: "text", text }], isError: true };
  const type: JsonObject = isStateless(request) ? { resultType: "complete" } : {};
  return packetWith({ id: request.id, result: { ...type, ...result } });
}

/** A tool's result with one more block of text at its end. */
export function withNote(answer: Packet, text: string): Packet {
  return edited(answer.text, (message) => {
    const result = objectAt(message, "result");
    return {
      result: { ...result, content: [result.content ?? [], { type: "text", text }].flat() },
    };
  });
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MARK = "stillholds-number:";
const MARKED = new RegExp(`"${MARK}([\\d.eE+-]+)"`, "g");

/** Puts in quotes each number that would lose digits as a double, such as a 64-bit id. */
export function quoteLongNumbers(text: string, mark = ""): string {
  if (!/[\d.]{16}/.test(text)) return text;
  const isExact = (token: string) =>
    token.length < 16 || (Math.abs(Number(token)) < 2 ** 53 && String(Number(token)) === token);
  return text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || isExact(token) ? token : `"${mark}${token}"`,
  );
}

/** As `JSON.parse`, but two long numbers that differ stay different, as strings. */
export function parseExactly(text: string): Json {
  return JSON.parse(quoteLongNumbers(text));
}

/** A message with some members replaced. Long numbers keep their digits. */
export function edited(text: string, change: (message: JsonObject) => JsonObject): Packet {
  const message: JsonObject = JSON.parse(quoteLongNumbers(text, MARK));
  return packetOf(JSON.stringify({ ...message, ...change(message) }).replace(MARKED, "$1"));
}
