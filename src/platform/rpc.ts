import type { Caller } from "#core/access.ts";
import {
  type Calls,
  callName,
  type Envelope,
  type Feature,
  type InputOf,
  type ObjectRpc,
  type OutputOf,
} from "#core/calls/call.ts";
import { Refusal, type Result, unwrap } from "#core/problem.ts";
import { choiceSetting, type Env, type ObjectKind, type ObjectStub } from "./env.ts";
import { logError } from "./log.ts";
import { spentQuota } from "./quota.ts";

const LOCATIONS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"] as const;
const JURISDICTIONS = ["eu"] as const;

export type { ObjectKind, ObjectStub };

/** Makes one call to an object. Throws its {@link Refusal}, or `unavailable` if no answer came. */
export type ObjectClient<T extends Calls<T>> = <Name extends keyof T & string>(
  call: Name,
  input: InputOf<T[Name]>,
  feature?: Feature,
) => Promise<OutputOf<T[Name]>>;

/** `connect` runs for each call, since a stub that has failed once stays broken. */
export function objectClient<T extends Calls<T>>(
  connect: () => ObjectRpc,
  name: string,
  caller: Caller,
): ObjectClient<T> {
  return async (call, input, feature) => {
    const envelope: Envelope = { name, call: callName(call, feature), caller, input };
    let answer: string;
    try {
      answer = await connect().call(JSON.stringify(envelope));
    } catch (error) {
      if (error instanceof Refusal) throw error;
      logError("object_unreachable", error, { name, call });
      throw (
        spentQuota(error, name) ??
        new Refusal(
          "unavailable",
          `${name} did not answer, so the request may or may not have been stored. Try again.`,
        )
      );
    }
    const result: Result<OutputOf<T[typeof call]>> = JSON.parse(answer);
    return unwrap(result);
  };
}

/** The only way to an object, since its place is part of its identity. */
export function stubOf(env: Env, kind: ObjectKind, name: string): ObjectStub {
  if (env.reach) return env.reach(kind, name);
  const everywhere = kind === "lineage" ? env.LINEAGE : env.SOURCE;
  const jurisdiction = choiceSetting(env, "STILLHOLDS_JURISDICTION", JURISDICTIONS);
  const locationHint = choiceSetting(env, "STILLHOLDS_LOCATION_HINT", LOCATIONS);
  const namespace = jurisdiction ? everywhere.jurisdiction(jurisdiction) : everywhere;
  return namespace.get(namespace.idFromName(name), locationHint && { locationHint });
}

/** @example await callsTo<LineageCalls>(env, "lineage", "release-42", caller)("status", {}) */
export function callsTo<T extends Calls<T>>(
  env: Env,
  kind: ObjectKind,
  name: string,
  caller: Caller,
): ObjectClient<T> {
  return objectClient(() => stubOf(env, kind, name), name, caller);
}
