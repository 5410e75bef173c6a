import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Topic } from "#core/schemas/notification.ts";
import { timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import { excerptOf } from "./excerpt.ts";

/** What a receiver is told. It is made of a history event, so it holds no effect and no value. */
export interface Notice {
  type: string;
  timestamp: string;
  data: { event?: Omit<HistoryEvent, "hash" | "prevHash">; fromSeq?: number };
}

export function noticeOf(
  { kind, name, now }: ObjectContext,
  topic: Topic | "overflow",
  data: { event?: HistoryEvent; fromSeq?: number },
): Notice {
  const at = data.event?.at ?? timestamp(now);
  const isOfDecision = topic === "denied" || topic === "outcome_unknown";
  const told = data.event && isOfDecision ? { event: excerptOf(data.event) } : data;
  return { type: `${kind}.${topic}`, timestamp: at, data: { [kind]: name, ...told } };
}
