import { invalidateClaim, supersedeClaim } from "#claims/amend.ts";
import type { ClaimReport } from "#claims/evaluate.ts";
import { headline, print, printJson } from "../../io/terminal.ts";

function report(claim: ClaimReport, json = false): void {
  if (json) printJson({ id: claim.id, state: claim.state });
  else print([headline(claim)]);
}

export async function invalidate(id: string, flags: { reason?: string; json?: boolean }) {
  report(await invalidateClaim(id, flags), flags.json);
}

export async function supersede(oldId: string, newId: string, flags: { json?: boolean }) {
  report(await supersedeClaim(oldId, newId), flags.json);
}
