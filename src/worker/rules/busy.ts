const SPELL_MS = 1000;
const BUSY_CALLS = 16;

/** How many calls under rules this isolate has made to each lineage in the present spell. */
const calls = new Map<string, number>();
let startedAt = 0;

/** Counts a call, and tells whether the lineage has had so many that it is in memory, and will get more. */
export function isBusy(lineage: string): boolean {
  const now = Date.now();
  if (Math.abs(now - startedAt) > SPELL_MS) {
    calls.clear();
    startedAt = now;
  }
  const count = (calls.get(lineage) ?? 0) + 1;
  calls.set(lineage, count);
  return count > BUSY_CALLS;
}
