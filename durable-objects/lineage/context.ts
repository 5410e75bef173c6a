import type { HistoryEvent } from "#core/schemas/history.ts";
import { migrations } from "#migrations/lineage/index.ts";
import { ObjectContext } from "#platform/object/context.ts";
import type { AnyHandlers, Job } from "#platform/object/host.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { HoldBook } from "./holds/book.ts";

export class LineageContext extends ObjectContext {
  readonly holds = new HoldBook();

  constructor(ports: ObjectPorts) {
    super("lineage", migrations, ports);
  }
}

/** A part of the lineage that brings its own calls and alarm work. */
export interface Feature {
  calls: AnyHandlers<LineageContext>;
  jobs?: Job<LineageContext>[];
  /** Runs inside the transaction that records the event. */
  onEvent?(context: LineageContext, event: HistoryEvent): void;
  /** Fields for the lineage's line in D1's directory. Asked once for each batch of history. */
  summary?(context: LineageContext): { needsAttention: boolean; fields: Record<string, unknown> };
}
