import type { OutboxStatus } from "#core/schemas/lineage.ts";
import type { ObjectContext } from "./context.ts";
import type { Job } from "./host.ts";
import { outboxStatus } from "./outbox.ts";
import type { Shipper } from "./shipper.ts";
import { scalar } from "./statements.ts";

/** Under steady load, lets a batch fill before it leaves. */
const GATHER_MS = 250;

export function shipJob(shipper: Shipper): Job<ObjectContext> {
  return {
    name: "ship",
    dueAt(context) {
      const oldest = scalar(context, "select at from outbox order by id limit 1");
      if (oldest === null) return shipper.lister.isBehind() ? context.now : null;
      // An event is dated in the future if the clock has gone back since.
      return oldest > context.now ? context.now : oldest + GATHER_MS;
    },
    // A backlog is listed all the same, since what refuses the events may not refuse that.
    run: () => shipper.ship().finally(() => shipper.lister.catchUp()),
  };
}

/** Ships before history is read, so that a caller sees its own writes. With D1 down, events wait. */
export async function flush(context: ObjectContext, shipper: Shipper): Promise<OutboxStatus> {
  await shipper.ship().catch(() => context.wakeSoon());
  return outboxStatus(context);
}
