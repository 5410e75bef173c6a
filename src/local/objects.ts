import { Lineage } from "#objects/lineage/index.ts";
import { Source } from "#objects/source/index.ts";
import type { Housed, LocalEnv } from "./env.ts";
import { Lodging } from "./lodging.ts";
import { reaching } from "./reach.ts";

type ObjectClass = new (state: DurableObjectState, env: LocalEnv) => { alarm(): Promise<void> };

/** An object's class, with the further calls that `serve` makes. */
function lodged(kind: "lineage" | "source", Base: ObjectClass): ObjectClass {
  return class extends Base implements Housed {
    readonly #lodging: Lodging;

    constructor(state: DurableObjectState, env: LocalEnv) {
      super(state, reaching(env, "object"));
      this.#lodging = new Lodging(kind, state, env);
    }

    override alarm(): Promise<void> {
      return this.#lodging.alarm(() => super.alarm());
    }

    resume(isDue: boolean): Promise<void> {
      return this.#lodging.resume(isDue);
    }

    isBlank(): boolean {
      return this.#lodging.isBlank();
    }

    leave(): Promise<void> {
      return this.#lodging.leave();
    }
  };
}

export const LocalLineage = lodged("lineage", Lineage);
export const LocalSource = lodged("source", Source);
