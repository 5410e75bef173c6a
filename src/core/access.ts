import { quote, Refusal } from "./problem.ts";

export const ACTIONS = ["read", "observe", "publish", "gate", "admin"] as const;

export type Scope = (typeof ACTIONS)[number] | `authority:${string}` | `adapter:${string}`;

/** The key behind a request. */
export interface Caller {
  id: string;
  name: string;
  scopes: string[];
  /** The lineage and source names that the key reaches. Absent means all. */
  prefixes?: string[] | undefined;
}

/** The service acting by itself: an alarm, Cron, or one object calling another. */
export const SERVICE: Caller = { id: "service", name: "service", scopes: [] };

/** `admin` includes the other actions, but speaks for no authority or adapter: witnesses are named. */
export function hasScope(caller: Caller, scope: Scope): boolean {
  return caller.scopes.includes(scope) || (!scope.includes(":") && caller.scopes.includes("admin"));
}

export function reaches(caller: Caller, name: string): boolean {
  return caller.prefixes?.some((prefix) => name.startsWith(prefix)) ?? true;
}

export function requireScope(caller: Caller, scope: Scope): void {
  if (hasScope(caller, scope)) return;
  throw new Refusal(
    "forbidden",
    `The key ${quote(caller.name)} lacks the scope ${scope}. Use a key that has it.`,
  );
}

export function requireReach(caller: Caller, name: string): void {
  if (reaches(caller, name)) return;
  throw new Refusal(
    "forbidden",
    `${quote(name)} is outside the prefixes of the key ${quote(caller.name)}.`,
  );
}
