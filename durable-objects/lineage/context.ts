import { migrations } from "#migrations/lineage/index.ts";
import { ObjectContext } from "#platform/object/context.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { HoldBook } from "./holds/book.ts";

export class LineageContext extends ObjectContext {
  readonly holds = new HoldBook();

  constructor(ports: ObjectPorts) {
    super("lineage", migrations, ports);
  }
}
