import { quote, Refusal } from "./problem.ts";

export const ACTIONS = ["read", "observe", "publish", "gate", "approve", "admin"] as const;

export type Scope = (typeof ACTIONS)[number] | `authority:${string}` | `adapter:${string}`;

/** The key behind a request. */
export interface Caller {
  id: string;
  name: string;
  scopes: string[];
  /** The lineage and source names that the key reaches. Absent means all. */
  prefixes?: string[] | undefined;
  /** Further names, which it may only read and pin. */
  readPrefixes?: string[] | undefined;
  expiresAt?: string | undefined;
  /** The request's own, if it had a valid one. It travels here to reach the decision. */
  traceparent?: string | undefined;
}

/** The service acting by itself: an alarm, Cron, or one object calling another. */
export const SERVICE: Caller = { id: "service", name: "service", scopes: [] };

/** `admin` includes the other actions, but speaks for no authority or adapter: witnesses are named. */
export function hasScope(caller: Caller, scope: Scope): boolean {
  return caller.scopes.includes(scope) || (!scope.includes(":") && caller.scopes.includes("admin"));
}

/** Whether the key may use all of its scopes on a lineage or a source. */
export function reaches(caller: Caller, name: string): boolean {
  return caller.prefixes?.some((prefix) => name.startsWith(prefix)) ?? true;
}

/** The prefixes under which a key may read and pin. Undefined means every name. */
export function visiblePrefixes({ prefixes, readPrefixes = [] }: Caller): string[] | undefined {
  return prefixes && [...prefixes, ...readPrefixes];
}

/** Whether a name is within the prefixes that the key may read and pin. It does not look at scopes. */
export function isVisible(caller: Caller, name: string): boolean {
  return visiblePrefixes(caller)?.some((prefix) => name.startsWith(prefix)) ?? true;
}

/** Whether the key may see the values in a lineage or a source. That takes the scope `read` too. */
export function mayRead(caller: Caller, name: string): boolean {
  return hasScope(caller, "read") && isVisible(caller, name);
}

/** Refuses a key that has none of these scopes. */
export function requireScope(caller: Caller, ...scopes: Scope[]): void {
  if (scopes.some((scope) => hasScope(caller, scope))) return;
  throw new Refusal(
    "forbidden",
    `The key ${quote(caller.name)} lacks the scope ${scopes.join(" or ")}. Use a key that has it.`,
  );
}

/** Refuses a name that the key may not change or act in. */
export function requireReach(caller: Caller, name: string): void {
  if (reaches(caller, name)) return;
  requireVisible(caller, name);
  throw new Refusal(
    "forbidden",
    `The key ${quote(caller.name)} may only read and pin ${quote(name)}. Use a key whose prefixes cover it.`,
  );
}

/** Refuses a name that the key may not even read or pin. It does not look at scopes. */
export function requireVisible(caller: Caller, name: string): void {
  if (isVisible(caller, name)) return;
  throw new Refusal(
    "forbidden",
    `${quote(name)} is outside the prefixes of the key ${quote(caller.name)}.`,
  );
}
