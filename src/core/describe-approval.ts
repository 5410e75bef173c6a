import type { Approval, ApprovalDetail, ApprovalFact, VoidReason } from "./schemas/approval.ts";
import type { Narrowing } from "./schemas/narrowing.ts";

// The command line and the console both show approvals, in these words.

const WHY_VOID: Record<VoidReason, string> = {
  stale: "Something that its plan rests on has changed.",
  retired: "Its plan was retired.",
  recovered: "Its lineage went through a restore or a recovery.",
  deleted: "Its lineage was deleted.",
};

export const WHY_NO_VALUE: Record<NonNullable<ApprovalFact["noValue"]>, string> = {
  forbidden: "This key may not read the value.",
  not_kept: "The service has only a digest of this version.",
  too_large: "The value is too large to show here.",
};

/** Where an approval stands, and what that means for its effect. */
export function describeStanding({ state, needed, approvedBy, ended }: Approval): string {
  const never = "The effect will not run on this request.";
  switch (state) {
    case "pending": {
      const missing = needed - approvedBy.length;
      const more = approvedBy.length > 0 ? " more" : "";
      return `It waits for ${missing}${more} approval${missing === 1 ? "" : "s"}.`;
    }
    case "approved":
      return "The effect may run once, while its plan still holds.";
    case "used":
      return "The gate has allowed the effect.";
    case "rejected":
      return `It was rejected. ${never}`;
    case "withdrawn":
      return `It was withdrawn. ${never}`;
    case "expired":
      return `Its time ran out. ${never}`;
    case "void":
      return ended?.reason ? `${WHY_VOID[ended.reason]} ${never}` : never;
  }
}

/** A warning for an open request whose effect another request has allowed, or still can. */
export function repeatWarning({ ended, earlier }: ApprovalDetail): string | undefined {
  const other = earlier.find(({ state }) => state === "approved" || state === "used");
  if (ended || !other) return undefined;
  return `Another request for this effect is already ${other.state}. With this one it could run again.`;
}

/** A narrow pin's terms, such as `only /balance`. A whole pin has none. */
export function narrowingTerms(pin: Narrowing & { whileDigest?: string | undefined }): string[] {
  const condition = pin.while ?? (pin.whileDigest && "its condition holds");
  return [
    ...(pin.fields ? [`only ${pin.fields.join(", ")}`] : []),
    ...(pin.except?.length ? [`all but ${pin.except.join(", ")}`] : []),
    ...(condition ? [`while ${condition}`] : []),
  ];
}
