import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Stillholds } from "#client/stillholds.ts";

export interface Session {
  stillholds: Stillholds;
  signOut(reason?: string): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("A page was drawn before sign-in.");
  return session;
}

/** Without retries: every view loads again by itself, and says at once when it cannot. */
export const connect = (key: string) => new Stillholds({ url: location.origin, key, retries: 0 });
