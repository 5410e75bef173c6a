import type { Caller } from "../access.ts";
import type { Idempotent } from "../idempotency-key.ts";
import type { EndpointAnswer, EndpointInput, EndpointList } from "../schemas/notification.ts";

/** An object's calls, written as `{ name(input): output }`. Inputs and outputs are JSON. */
export type Calls<T> = { [Name in keyof T]: (input: never) => unknown };
export type InputOf<Call> = Call extends (input: infer Input) => unknown ? Input : never;
export type OutputOf<Call> = Call extends (input: never) => infer Output ? Output : never;

/**
 * What a call's input uses that an older object would pass over, and so answer wrongly. It is sent as
 * part of the call's name, as in `publish+narrow`, because an object refuses a name it does not know.
 */
export type Feature = "find" | "narrow";

export function callName(call: string, feature: Feature | undefined): string {
  return feature ? `${call}+${feature}` : call;
}

/** The name of the handler for a call. A feature that this version lacks stays in it, so none is found. */
export function handlerName(call: string): string {
  return call.replace(/\+(?:find|narrow)$/, "");
}

/** For a call with reads: an older object would store a read's value with its denial. */
export function featureOfReads({ reads }: { reads?: object[] | undefined }): Feature | undefined {
  return reads?.some((read) => "value" in read) ? "narrow" : undefined;
}

/**
 * One call to an object. During a deploy new code calls old objects and the reverse, so a released
 * call only ever gains optional fields. A change of meaning takes a new call name.
 */
export interface Envelope<Input = unknown> {
  /** The lineage's or the source's name. */
  name: string;
  call: string;
  caller: Caller;
  input: Input;
}

/** What both object classes show over RPC: an {@link Envelope} in and a `Result` out, as JSON text. */
export interface ObjectRpc {
  call(envelope: string): Promise<string>;
}

export type Nothing = Record<string, never>;

/** The calls that lineages and sources both take, to manage the URLs that they notify. */
export interface NotifyCalls {
  putEndpoint(input: EndpointInput & Idempotent & { name: string }): EndpointAnswer;
  listEndpoints(input: Nothing): EndpointList;
  removeEndpoint(input: { name: string }): { removed: boolean };
}
