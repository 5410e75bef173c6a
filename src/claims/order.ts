interface Linked {
  id: string;
  dependsOn?: readonly { id: string }[];
}

/**
 * Sorts claims so that each follows the ones it depends on, or names the ids on one cycle.
 * A dependency that is not among the claims does not affect the order.
 */
export function dependencyOrder<T extends Linked>(
  claims: readonly T[],
): { order: T[] } | { cycle: string[] } {
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const placed = new Set<string>();
  const order: T[] = [];
  for (const start of claims) {
    if (placed.has(start.id)) continue;
    // A chain may be as long as the store, which would overflow the call stack.
    const path = [{ claim: start, next: 0 }];
    const open = new Set([start.id]);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const link = step.claim.dependsOn?.[step.next++];
      if (!link) {
        path.pop();
        open.delete(step.claim.id);
        placed.add(step.claim.id);
        order.push(step.claim);
      } else if (open.has(link.id)) {
        const ids = path.map(({ claim }) => claim.id);
        return { cycle: [...ids.slice(ids.indexOf(link.id)), link.id] };
      } else {
        const parent = byId.get(link.id);
        if (!parent || placed.has(parent.id)) continue;
        path.push({ claim: parent, next: 0 });
        open.add(parent.id);
      }
    }
  }
  return { order };
}
