// What shadow mode keeps about each write, and the report on it. It names parts, and never values.
import * as z from "zod";
import type { Decision } from "#core/schemas/lease.ts";
import type { Session } from "../session.ts";
import type { Findings } from "./judgement.ts";
import { excuseFor } from "./wording.ts";

const cause = z.object({
  /** `changed`, `unanswered`, `unread` or `dropped` for a read, and otherwise a code of the gate. */
  reason: z.string(),
  read: z.string().optional(),
  /** A pointer into the read's result, with `*` for each index. */
  part: z.string().optional(),
  /** The entry under `reads` that would leave the part out. */
  excuse: z.string().optional(),
});
type Cause = z.infer<typeof cause>;

export const shadowRecord = z.object({
  at: z.string(),
  lineage: z.string(),
  target: z.string(),
  tool: z.string(),
  decisionId: z.string().optional(),
  /** Empty if the write would have been forwarded anyway. */
  causes: z.array(cause),
});
export type ShadowRecord = z.infer<typeof shadowRecord>;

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

export interface ShadowReport {
  writes: number;
  wouldDeny: number;
  /** The commonest first. One write may count under several. */
  causes: (Cause & { target: string; tool: string; writes: number })[];
}

export function reportOn(records: ShadowRecord[]): ShadowReport {
  const groups = new Map<string, ShadowReport["causes"][number]>();
  for (const { target, tool, causes } of records) {
    for (const one of causes) {
      const key = JSON.stringify([target, tool, one]);
      groups.set(key, { target, tool, ...one, writes: (groups.get(key)?.writes ?? 0) + 1 });
    }
  }
  return {
    writes: records.length,
    wouldDeny: records.filter(({ causes }) => causes.length > 0).length,
    causes: [...groups.values()].sort((one, other) => other.writes - one.writes),
  };
}
