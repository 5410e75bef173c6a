// Notes why a write that shadow mode forwards would have been denied.
import type { Decision } from "#core/schemas/lease.ts";
import type { Cause } from "../report.ts";
import type { Session } from "../session.ts";
import type { Findings } from "./judgement.ts";
import { excuseFor } from "./wording.ts";

function causesIn({ changes, unanswered, unread, dropped }: Findings): Cause[] {
  const causes: Cause[] = [
    ...changes.flatMap(({ ground: { read }, parts }) =>
      parts.map(({ path }) => ({
        reason: "changed",
        read: read.name,
        part: path.replace(/\/\d+(?=\/|$)/g, "/*"),
        excuse: excuseFor(read.name, { path }),
      })),
    ),
    ...unanswered.map(({ name }) => ({ reason: "unanswered", read: name })),
    ...unread.map(({ read }) => ({ reason: "unread", read })),
    ...dropped.map(({ name }) => ({ reason: "dropped", read: name })),
  ];
  return [...new Map(causes.map((one) => [JSON.stringify(one), one])).values()];
}

const describeCause = ({ reason, read, part }: Cause): string =>
  [read, part, reason].filter(Boolean).join(" ");

/** What is known of a write that shadow mode is about to forward. */
interface Trial {
  tool: string;
  findings: Findings | undefined;
  decision: Decision | undefined;
  needsApproval: boolean | undefined;
}

export function noteShadow(
  session: Session,
  { tool, findings, decision, needsApproval }: Trial,
): void {
  const causes = findings ? causesIn(findings) : [];
  if (!decision) causes.push({ reason: "not_checked" });
  else if (causes.length === 0 && !decision.allowed) causes.push({ reason: decision.code });
  else if (causes.length === 0 && needsApproval) causes.push({ reason: "approval_required" });
  session.memory.dismiss(findings?.dropped ?? []);
  if (causes.length > 0)
    session.log(`Shadow mode would have denied ${tool}: ${causes.map(describeCause).join("; ")}`);
  const { lineage, target } = session;
  const at = new Date().toISOString();
  session.shadow?.({ at, lineage, target, tool, decisionId: decision?.decisionId, causes });
}
