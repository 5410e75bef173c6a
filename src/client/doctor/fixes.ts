import type { Scope } from "#core/access.ts";
import { shellLine } from "#core/shell-line.ts";

/** A command that runs as it stands, and what it takes. */
export interface Fix {
  fix: string;
  /** In words: a key's scope, a login or a machine. */
  needs: string;
  /** All that the key must have, if the command calls the service. */
  scopes?: Scope[] | undefined;
}

/** The service that is being examined. What mends it depends on what runs it. */
export interface Deployment {
  url: string;
  isServe: boolean;
}

const CLOUDFLARE = "a clone, and a login to the Cloudflare account";
const SERVE_MACHINE = "the machine that runs serve, and its folder";
const DEFAULT_PORT = "8787";

export function isOnThisMachine(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

export function command(scope: Scope | Scope[], ...words: string[]): Fix {
  const scopes = [scope].flat();
  const needs = `a key with the ${scopes.length > 1 ? "scopes" : "scope"} ${scopes.join(", ")}`;
  return { fix: shellLine(["stillholds", ...words]), needs, scopes };
}

export const withoutKey = (...words: string[]): Fix => ({ fix: shellLine(words), needs: "no key" });

/** Deploys again, or starts `serve` again, with these flags. */
export function restart({ url, isServe }: Deployment, ...flags: string[]): Fix {
  if (!isServe) {
    const rest = flags.length > 0 ? ["--", ...flags] : [];
    return { fix: shellLine(["npm", "run", "deploy", ...rest]), needs: CLOUDFLARE };
  }
  const { port } = new URL(url);
  const samePort = isOnThisMachine(url) && port && port !== DEFAULT_PORT ? ["--port", port] : [];
  return {
    // Pasted in another folder, it must not put an empty service, which knows no used effect, on that port.
    fix: shellLine(["stillholds", "serve", "--existing", ...samePort, ...flags]),
    needs: `${SERVE_MACHINE}. Stop it first if it runs, and add the other flags that it had, such as --data`,
  };
}

/** For a store that fails. Under `serve` that is nearly always a full disk. */
export function lookAtStorage({ isServe }: Deployment, ...flags: string[]): Fix {
  return isServe
    ? { fix: "df -h .", needs: SERVE_MACHINE }
    : { fix: shellLine(["npx", "wrangler", "tail", ...flags]), needs: CLOUDFLARE };
}
