import { listClaims } from "#claims/list.ts";
import type { ClaimState } from "#claims/state.ts";
import { headline, print, printJson } from "../../io/terminal.ts";

export function list({ state, json }: { state?: ClaimState; json?: boolean }) {
  const claims = listClaims({ state });
  if (json) return printJson({ claims });
  if (claims.length === 0)
    process.stderr.write(`There are no ${state ? `${state} ` : ""}claims.\n`);
  print(claims.map((claim) => headline(claim, "invalidated".length)));
}
