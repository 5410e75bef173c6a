// What shadow mode keeps about each write, and the report on it. It names parts, and never values.
import * as z from "zod";

const cause = z.object({
  /** `changed`, `unanswered`, `unread` or `dropped` for a read, and otherwise a code of the gate. */
  reason: z.string(),
  read: z.string().optional(),
  /** A pointer into the read's result, with `*` for each index. */
  part: z.string().optional(),
  /** The entry under `reads` that would leave the part out. */
  excuse: z.string().optional(),
});
export type Cause = z.infer<typeof cause>;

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
