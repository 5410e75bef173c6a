import type { ClaimReport } from "#claims/evaluate.ts";
import { showClaim } from "#claims/list.ts";
import { describePredicate } from "#claims/predicates/index.ts";
import { detail, headline, print, printJson } from "../../io/terminal.ts";
import { explain } from "./explain.ts";

const evidenceOf = ({ while: predicates, dependsOn = [] }: ReturnType<typeof showClaim>) => [
  ...predicates.map((predicate) => detail("while", describePredicate(predicate))),
  ...dependsOn.map((id) => detail("depends on", id)),
];

export function show(id: string, { json }: { json?: boolean }) {
  const claim = showClaim(id);
  if (json) return printJson(claim);
  const { confidence, pinnedAt } = claim;
  print([
    ...explain(claim, claim.changed.length),
    ...evidenceOf(claim),
    ...(confidence === undefined ? [] : [detail("confidence", String(confidence))]),
    detail("pinned", pinnedAt),
  ]);
}

/** What `add` and `revalidate` print: what was really pinned, since paths are resolved for you. */
export function printPinned(claim: ClaimReport, { json }: { json?: boolean }) {
  if (json) return printJson({ id: claim.id, state: claim.state });
  const doubt = claim.state === "suspect" ? [detail("why", claim.reason)] : [];
  print([headline(claim), ...evidenceOf(showClaim(claim.id)), ...doubt]);
}
