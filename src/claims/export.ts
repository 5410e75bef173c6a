import { runCheck } from "./check.ts";
import { type LookOptions, withContext } from "./context.ts";
import { findRoot } from "./git/locate.ts";
import type { ClaimInput } from "./input.ts";
import { listClaims } from "./list.ts";
import { describeSource } from "./source.ts";
import { isBroken } from "./state.ts";
import { byId, readStore } from "./store/store.ts";

/** One intervention of CXS v0.1. */
export interface Intervention {
  id: string;
  kind: "remove" | "noop";
  selector?: { claimId: string; text: string; source?: string };
  description: string;
  deterministic: true;
  implementation: string;
}

const IMPLEMENTATION = "stillholds.stale-claim@1";

/**
 * The stale claims as CXS interventions that remove them from a context, after one `noop` as the
 * control. The claims are checked first, and nothing is recorded.
 *
 * @example await writeFile("interventions.json", JSON.stringify(await exportInterventions()))
 */
export function exportInterventions(options: LookOptions = {}): Promise<Intervention[]> {
  return withContext(options, async (context) => {
    const { claims } = (await runCheck({ ...options, write: false }, context)).report;
    const shared = { deterministic: true, implementation: IMPLEMENTATION } as const;
    const removals = claims
      .filter(({ state }) => state === "stale")
      .map(({ id, text, reason, source }): Intervention => {
        const selector = { claimId: id, text, source: describeSource(source) };
        return {
          id: `remove-${id}`,
          kind: "remove",
          selector,
          description: `Stale: ${reason}`,
          ...shared,
        };
      });
    return [
      { id: "control", kind: "noop", description: "Changes nothing.", ...shared },
      ...removals,
    ];
  });
}

/**
 * Every claim with its pins, in the form that `importClaims` reads.
 *
 * @example await importClaims(exportClaims({ cwd: "old" }), { cwd: "new" })
 */
export function exportClaims({ cwd = process.cwd() }: { cwd?: string } = {}): ClaimInput[] {
  const reports = byId(listClaims({ cwd }));
  return readStore(findRoot(cwd)).map((record) => {
    const { id, text, source, confidence } = record;
    const dependsOn = record.dependsOn?.map((link) => link.id);
    const claim = { id, text, source, confidence, while: record.while, dependsOn };
    const report = reports.get(id);
    // An import pins dependencies anew, so what is stale through one must say so itself.
    return report && isBroken(report.state)
      ? { ...claim, state: report.state, reason: report.reason }
      : claim;
  });
}
