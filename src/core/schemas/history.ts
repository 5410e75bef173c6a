import * as z from "zod";
import * as field from "./fields.ts";

export const historyEvent = z
  .object({
    stream: z.string().describe("`lineage/NAME`, `source/NAME` or `service/settings`."),
    seq: field.ordinal,
    type: z.string(),
    at: field.time,
    actor: field.actor,
    data: z.record(z.string(), z.unknown()),
    prevHash: z.string(),
    hash: z.string(),
  })
  .meta({ id: "Event" });
export type HistoryEvent = z.infer<typeof historyEvent>;

export const historyPage = z.object({
  events: z.array(historyEvent),
  next: field.nextPosition,
  checkpoint: z
    .object({ seq: field.ordinal, hash: z.string() })
    .optional()
    .describe("Set if retention has dropped events that were asked for: the last of them."),
});
export type HistoryPage = z.infer<typeof historyPage>;
