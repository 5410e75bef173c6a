import type { ObjectRpc } from "#core/calls/call.ts";
import { IDLE_EXPIRY_MS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";

export interface Settings {
  [setting: `STILLHOLDS_${string}`]: string | undefined;
}

/** The bindings of wrangler.toml, and the settings. */
export interface Env extends Settings {
  /** Only databases.ts reads these. */
  DB: D1Database;
  [further: `DB_${number}`]: D1Database | undefined;
  LINEAGE: ObjectNamespace;
  SOURCE: ObjectNamespace;
  /** The console's files. */
  ASSETS?: Fetcher;
  /** Under `serve`, the way to an object. See src/local. */
  reach?(kind: ObjectKind, name: string): ObjectStub;
}

export type ObjectKind = "lineage" | "source";

export interface ObjectStub extends ObjectRpc {
  /** For a webhook. */
  fetch(url: string, init: RequestInit): Promise<Response>;
}

interface ObjectClass extends Rpc.DurableObjectBranded, ObjectRpc {}
export type ObjectNamespace = DurableObjectNamespace<ObjectClass>;

/** A new one says that the objects and D1 were rolled back together. */
export const restoreIdOf = (env: Settings): string | undefined =>
  String(env.STILLHOLDS_RESTORE_ID ?? "") || undefined;

/** A setting that is a whole number. A mistyped one is refused, never taken as the default. */
export function numberSetting(
  env: Settings,
  name: `STILLHOLDS_${string}`,
  fallback: number,
): number {
  const text = String(env[name] ?? "");
  if (text === "") return fallback;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Refusal("not_configured", `The setting ${name} must be a whole number.`);
}

/** A setting that is one of a few words, or not set. A mistyped one is refused. */
export function choiceSetting<Choice extends string>(
  env: Env,
  name: `STILLHOLDS_${string}`,
  choices: readonly Choice[],
): Choice | undefined {
  const text = String(env[name] ?? "");
  if (text === "") return undefined;
  const choice = choices.find((word) => word === text);
  if (choice) return choice;
  throw new Refusal("not_configured", `The setting ${name} must be one of ${choices.join(", ")}.`);
}

/** How long a lineage with no setting of its own may be idle. Undefined for ever. */
export function defaultExpiryMs(env: Env): number | undefined {
  const name = "STILLHOLDS_EXPIRE_AFTER_IDLE_MS";
  const { least, most } = IDLE_EXPIRY_MS;
  const ms = numberSetting(env, name, 0);
  if (ms === 0 || (ms >= least && ms <= most)) return ms || undefined;
  throw new Refusal(
    "not_configured",
    `The setting ${name} must be 0, or from ${least} to ${most}.`,
  );
}

export function allowsPrivateUrls(env: Env): boolean {
  return String(env.STILLHOLDS_ALLOW_PRIVATE_URLS) === "true";
}
