// Checks an ordinary adapter's request, and fills it in for one effect.

import { canonicalJson } from "../digest.ts";
import type { Json } from "../json.ts";
import { FENCING_LIMITS } from "../limits.ts";
import { isObject } from "../pointer.ts";
import { Refusal } from "../problem.ts";
import { type Names, parseTemplate, valueAt } from "../rules/template.ts";
import type { RequestTemplate } from "./ordinary-terms.ts";
import { encodeValue } from "./url-template.ts";
import { isStrongEtag, WEAK_TOKEN } from "./wire.ts";

export interface Values {
  effect: unknown;
  token: string;
  idempotencyKey: string;
}

export interface FilledRequest {
  method: RequestTemplate["method"];
  url: string;
  headers: Record<string, string>;
  body: string | undefined;
}

const NAMES: Names = {
  roots: ["token", "idempotencyKey"],
  described: "{effect.PATH}, {token} or {idempotencyKey}",
};

/** They would change how the request is framed or routed, or what it does. */
const FRAMING_HEADER =
  /^(connection|content-(encoding|length)|expect|host|keep-alive|te|trailer|transfer-encoding|upgrade|x-(http-)?method(-override)?)$/i;
const CREDENTIAL_HEADER = /^((proxy-)?authorization|cookie|private-token|(x-)?api-?key)$/i;

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function namesIn(value: Json | undefined): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, member]) => [name, ...namesIn(member)]);
}

const textsOf = ({ headers, query, json, form, text }: RequestTemplate): string[] =>
  [headers, query, json, form, text].flatMap(textsIn);

/** What each of a text's blanks starts with: `effect`, `token` or `idempotencyKey`. */
function rootsIn(text: string): string[] {
  const template = parseTemplate(text, NAMES);
  return "flaw" in template ? [] : template.blanks.flatMap(({ path }) => path.slice(0, 1));
}

export function carries(request: RequestTemplate, root: "token" | "idempotencyKey"): boolean {
  return textsOf(request).flatMap(rootsIn).includes(root);
}

const isOneBlank = (text: string) => /^\{[^{}]*\}$/.test(text);

/** Says what is wrong with a request's description. */
export function flawInRequest(request: RequestTemplate): string | undefined {
  const { json, form, text, headers = {} } = request;
  if ([json, form, text].filter((body) => body !== undefined).length > 1)
    return "give one of json, form and text";
  if (json !== undefined && hasUnquotedBlank(json))
    return "in YAML, a text that starts with { needs quotes";
  const named = [request.query, json, form]
    .flatMap(namesIn)
    .find((name) => rootsIn(name).length > 0);
  if (named !== undefined)
    return `the name ${named} would be sent as it is: only values are filled in`;
  const texts = textsOf(request);
  for (const one of texts) {
    const template = parseTemplate(one, NAMES);
    if ("flaw" in template) return `a text ${template.flaw}`;
    const roots = new Set(rootsIn(one));
    if (roots.has("effect") && roots.size > 1)
      return "a text that holds {token} or {idempotencyKey} cannot hold a part of the effect too";
  }
  if (texts.flatMap(rootsIn).length > FENCING_LIMITS.blanksPerRequest)
    return `it fills in more than the limit of ${FENCING_LIMITS.blanksPerRequest} values`;
  if (text !== undefined && rootsIn(text).length > 0 && !isOneBlank(text))
    return "nothing in text is escaped, so it must be fixed or one blank alone";
  if (request.token && !carries(request, "token")) return "token is set, but no text holds {token}";
  return Object.entries(headers)
    .map(([name, value]) => flawInHeader(request, name, value))
    .find(Boolean);
}

/** YAML reads `sha: {token}` as a mapping with the key `token` and no value. */
function hasUnquotedBlank(value: Json): boolean {
  if (typeof value !== "object" || value === null) return false;
  const members = Object.entries(value);
  const isBlank = ([name, member]: [string, Json]) =>
    member === null && /^(token$|idempotencyKey$|effect(\.|$))/.test(name);
  if (members.length === 1 && members.every(isBlank)) return true;
  return Object.values(value).some(hasUnquotedBlank);
}

function flawInHeader({ token = "etag" }: RequestTemplate, name: string, value: string) {
  if (!/^[\w-]+$/.test(name)) return "a header's name must be letters, digits, - and _";
  if (FRAMING_HEADER.test(name)) return `the header ${name} cannot be set`;
  if (CREDENTIAL_HEADER.test(name)) return `the header ${name} is a credential: use secretHeaders`;
  if (!/^[\x20-\x7e]+$/.test(value)) return `the header ${name} needs a value of printable ASCII`;
  const isFree =
    rootsIn(value).includes("effect") || (token === "text" && value.includes("{token}"));
  if (/^if-match$/i.test(name) && isFree)
    return "the caller could send * as If-Match: use {token}, and a token other than text";
  return undefined;
}

/** Each form leaves out what a target takes for "whatever the version is", such as `*` and `0`. */
const TOKEN_CHECKS = {
  etag: { fits: isStrongEtag, says: WEAK_TOKEN },
  commit: {
    fits: (token: string) => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(token),
    says: "the token must be a whole commit id, in lower-case hex",
  },
  number: {
    fits: (token: string) => /^[1-9]\d*$/.test(token),
    says: "the token must be a whole number above 0, written as text",
  },
  text: {
    fits: (token: string) => token === token.trim() && token !== "*",
    says: "the token must not be *, or have white space at an end",
  },
};

/** Says why a token cannot be sent. One that is not sent is only compared by the gate, and can be any text. */
export function flawInToken(request: RequestTemplate, token: string): string | undefined {
  const { fits, says } = TOKEN_CHECKS[request.token ?? "etag"];
  return carries(request, "token") && !fits(token) ? says : undefined;
}

const unfit = (why: string) =>
  new Refusal("precondition_refused", `The adapter cannot make its request: ${why}.`);

/** A text that is one blank gives the value itself. Any other gives a text. */
function fill(text: string, values: Values): unknown {
  const template = parseTemplate(text, NAMES);
  if ("flaw" in template) throw unfit(`a text ${template.flaw}`);
  let filled = template.start;
  for (const { path, after } of template.blanks) {
    const value = valueAt(path, values);
    if (value === undefined) throw unfit(`${path.join(".")} is missing`);
    if (isOneBlank(text)) return value;
    filled += asText(value, path.join(".")) + after;
  }
  return filled;
}

function asText(value: unknown, name: string): string {
  if (["string", "number", "boolean"].includes(typeof value)) return String(value);
  throw unfit(`${name} is not a text, a number or a boolean`);
}

function fillText(template: string | number | boolean, values: Values): string {
  const text = String(template);
  return asText(fill(text, values), text.slice(1, -1));
}

function fillJson(template: Json, values: Values): unknown {
  if (typeof template === "string") return fill(template, values);
  if (Array.isArray(template)) return template.map((item) => fillJson(item, values));
  if (!isObject(template)) return template;
  const members = Object.entries(template);
  return Object.fromEntries(members.map(([name, member]) => [name, fillJson(member, values)]));
}

function fillPairs(members: NonNullable<RequestTemplate["form"]>, values: Values): string {
  return Object.entries(members)
    .map(([name, template]) => `${encodeValue(name)}=${encodeValue(fillText(template, values))}`)
    .join("&");
}

function fillBody({ json, form, text }: RequestTemplate, values: Values) {
  if (json !== undefined)
    return { type: "application/json", body: canonicalJson(fillJson(json, values)) };
  if (form) return { type: "application/x-www-form-urlencoded", body: fillPairs(form, values) };
  if (text === undefined) return undefined;
  return { type: "text/plain; charset=utf-8", body: fillText(text, values) };
}

/** The same values always give the same request. Throws, quoting no value, if they do not fit. */
export function fillRequest(
  request: RequestTemplate,
  target: string,
  values: Values,
): FilledRequest {
  const content = fillBody(request, values);
  const own = Object.entries(request.headers ?? {}).map(([name, template]) => {
    const value = fillText(template, values);
    if (
      /^[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?$/.test(value) &&
      value.length <= FENCING_LIMITS.templateChars
    )
      return [name.toLowerCase(), value];
    throw unfit(`the header ${name} would not be one short line of printable ASCII`);
  });
  const query = fillPairs(request.query ?? {}, values);
  return {
    method: request.method,
    url: query ? `${target}${target.includes("?") ? "&" : "?"}${query}` : target,
    headers: {
      accept: "application/json",
      // GitHub refuses a request without one, and Workers add none.
      "user-agent": "stillholds",
      ...(content && { "content-type": content.type }),
      ...Object.fromEntries(own),
    },
    body: content?.body,
  };
}
