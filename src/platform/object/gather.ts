/** While calls come one by one, up to this many go straight on for each that looks for company. */
const MOST_STRAIGHT = 31;

/**
 * Lets calls that arrive together start together. The platform commits whatever is written before
 * its next turn as one, so they share one write to disk. Each still has its own transaction inside
 * that, and no answer leaves until the commit has succeeded.
 *
 * Such calls run between each other's awaits, even those that wait for nothing.
 *
 * @returns What each call awaits first. Calls go on in the order in which they came.
 */
export function gatherer(
  storage: Pick<DurableObjectStorage, "sync">,
): () => Promise<void> | undefined {
  let turn: Promise<void> | undefined;
  let hasCompany = false;
  let straight = 0;
  let straightLeft = 0;
  const end = () => {
    straight = hasCompany ? 0 : Math.min(2 * straight + 1, MOST_STRAIGHT);
    straightLeft = straight;
    turn = undefined;
  };
  return () => {
    hasCompany = turn !== undefined;
    // The answer to sync() queues behind the calls that have arrived already. A timer would not do:
    // workerd runs none while it has other work, and on Cloudflare an overdue one holds the clock back.
    if (!turn && straightLeft-- <= 0) turn = storage.sync().then(end, end);
    return turn;
  };
}
