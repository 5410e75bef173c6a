import { type Json, JsonError } from "../json.ts";

const TEXT_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const WHOLE = /^(-?\d{16,})(\.0+)?$/;

/**
 * A sender's event. A whole number that a double cannot hold, such as a 64-bit id, is given as its
 * digits in a string, so that two ids never become one. Undefined if the body is not JSON.
 */
export function eventIn(body: string): Json | undefined {
  // GitHub sends a form unless someone chose JSON.
  const text = body.startsWith("payload=")
    ? (new URLSearchParams(body).get("payload") ?? "")
    : body;
  let event: Json;
  try {
    event = JSON.parse(text);
  } catch {
    return undefined;
  }
  const exact = text.replace(TEXT_OR_NUMBER, (token) => {
    const [, digits] = WHOLE.exec(token) ?? [];
    return digits && !Number.isSafeInteger(Number(digits)) ? `"${digits}"` : token;
  });
  return exact === text ? event : JSON.parse(exact);
}

/** The result of a CEL expression in plain JavaScript. Throws if JSON has no form for it. */
export function fromCel(result: unknown): unknown {
  if (typeof result === "bigint")
    return Number.isSafeInteger(Number(result)) ? Number(result) : String(result);
  if (Array.isArray(result)) return result.map(fromCel);
  if (result instanceof Date) return result.toJSON();
  if (typeof result !== "object" || result === null) return result;
  const isLiteral = [Object.prototype, null].includes(Object.getPrototypeOf(result));
  if (!isLiteral && !(result instanceof Map)) throw new JsonError("this type is not JSON");
  const entries = result instanceof Map ? [...result] : Object.entries(result);
  return Object.fromEntries(entries.map(([key, item]) => [key, fromCel(item)]));
}
