import { sha256Hex } from "../digest.ts";

/** A lease has one attempt at most, so whoever kept the lease's id can find it after a crash. */
export function attemptIdOf(lineage: string, leaseId: string): string {
  return `att_${sha256Hex(`${lineage}\n${leaseId}`).slice(0, 32)}`;
}
