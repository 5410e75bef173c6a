import type { Caller } from "../access.ts";
import type { EndpointAnswer, EndpointInput, EndpointList } from "../schemas/notification.ts";

/** An object's calls, written as `{ name(input): output }`. Inputs and outputs are JSON. */
export type Calls<T> = { [Name in keyof T]: (input: never) => unknown };
export type InputOf<Call> = Call extends (input: infer Input) => unknown ? Input : never;
export type OutputOf<Call> = Call extends (input: never) => infer Output ? Output : never;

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
  putEndpoint(input: EndpointInput & { name: string }): EndpointAnswer;
  listEndpoints(input: Nothing): EndpointList;
  removeEndpoint(input: { name: string }): { removed: boolean };
}
