import type { Actor } from "#core/schemas/fields.ts";
import { layout, migrations } from "#migrations/lineage/index.ts";
import { ObjectContext } from "#platform/object/context.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { HoldBook } from "./holds/book.ts";
import { SentValues } from "./holds/sent-values.ts";
import { Judging } from "./pins/judging.ts";

export class LineageContext extends ObjectContext {
  readonly holds = new HoldBook();
  readonly sentValues = new SentValues();
  /** Told when the restore that is under way has ended. */
  readonly awaitingRestore: (() => void)[] = [];
  #judging: Judging | undefined;

  constructor(ports: ObjectPorts) {
    super("lineage", { migrations, layout }, ports);
  }

  /** What the running transaction has judged, and what is left of its budget. */
  get judging(): Judging {
    this.#judging ??= new Judging();
    return this.#judging;
  }

  override upkeep<T>(work: () => T, actor?: Actor): T {
    try {
      return super.upkeep(work, actor);
    } finally {
      this.#judging = undefined;
    }
  }
}
