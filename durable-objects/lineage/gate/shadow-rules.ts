import type { DenialCode } from "#core/codes.ts";
import { sha256Hex } from "#core/digest.ts";
import type { Finding } from "#core/rules/ruling.ts";
import type { WouldDeny } from "#core/schemas/lease.ts";
import { inserter, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { onceKeyUse } from "../leases/rows.ts";
import { shadowOnceKeys } from "../tables.ts";
import type { Case } from "./case.ts";
import { unapproved } from "./gate-order.ts";

const selectUse = selecter(shadowOnceKeys, "where digest = ?");
const insertUse = inserter(shadowOnceKeys, "on conflict do nothing");

/** What the shadow rules would have said to a case that was allowed by the decision `decisionId`. */
export function wouldDeny(
  context: LineageContext,
  allowed: Case,
  decisionId: string,
): WouldDeny | undefined {
  const denials = allowed.ruling?.shadows.flatMap(({ rule, ...finding }) => {
    const code = codeOf(context, allowed, finding, decisionId);
    return code ? { rule, code } : [];
  });
  return denials?.length ? denials : undefined;
}

function codeOf(
  context: LineageContext,
  allowed: Case,
  { unmet, demands }: Finding,
  decisionId: string,
): DenialCode | undefined {
  if (unmet.length > 0) return "rule_not_met";
  const onceKey = shadowOnceKey(allowed, demands);
  const use =
    onceKey && (onceKeyUse(context, onceKey) ?? selectUse(context, sha256Hex(onceKey))[0]);
  if (use && use.decisionId !== decisionId) return "effect_already_used";
  return unapproved({ ...allowed, demands })?.code;
}

/** Notes the onceKeys that shadow rules would have used up, so that they can tell of a repeat. */
export function useShadowOnceKeys(
  context: LineageContext,
  allowed: Case,
  decisionId: string,
): void {
  for (const { demands } of allowed.ruling?.shadows ?? []) {
    const onceKey = shadowOnceKey(allowed, demands);
    if (onceKey) insertUse(context, { digest: sha256Hex(onceKey), decisionId });
  }
}

/** A onceKey that the allow really takes needs no second record, and the gate has checked it. */
function shadowOnceKey(allowed: Case, { onceKey }: Finding["demands"]): string | undefined {
  return onceKey === allowed.onceKey ? undefined : onceKey;
}
