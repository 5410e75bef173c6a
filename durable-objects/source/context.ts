import { drizzle } from "drizzle-orm/durable-sqlite";
import { quote, Refusal } from "#core/problem.ts";
import type { SourceConfig } from "#core/schemas/source.ts";
import { ObjectContext } from "#platform/object/context.ts";
import type { ObjectPorts } from "#platform/object/ports.ts";
import { remembered } from "#platform/object/remembered.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { Schedule } from "#platform/schedule.ts";
import { SettleTimer } from "./holds/settle-timer.ts";
import { source } from "./tables.ts";

export interface SourcePorts extends ObjectPorts {
  schedule: Pick<Schedule, "enlist">;
  /** For a github source that names no base URL of its own. */
  githubApiUrl: string;
  /** Left out where a service has no metrics, as in the simulator. */
  addSettleTimes?: (timesMs: number[]) => Promise<void>;
}

export type SourceState = typeof source.$inferSelect;
/** A webhook as it arrives. */
export type Upload = Pick<Request, "headers" | "body">;

const selectState = selecter(source, "");
const saveState = saver(source);
const stateOf = remembered((context: SourceContext): SourceState => {
  const [row] = context.stored ? selectState(context) : [];
  const blank = {
    config: null,
    secrets: { webhook: [] },
    watch: {},
    checkAt: null,
    enlisted: true,
  };
  return row ?? { id: 1, incarnation: "", stamp: 0, floor: 0, ...blank };
});

export class SourceContext extends ObjectContext<SourcePorts> {
  readonly db = drizzle(this.ports.storage);
  /** Checks are numbered as they start. One that ends after a later one is dropped. */
  readonly checks: { started: number; applied: number; running?: Promise<boolean> | undefined } = {
    started: 0,
    applied: 0,
  };
  readonly uploads = new Map<number, Upload>();
  /** Counted in memory, since a bad signature must store nothing. */
  refusedWebhooks = 0;
  readonly settleTimer = new SettleTimer();
  /** Sets the alarm for whichever job is due first. */
  arm: () => void = () => this.wakeSoon();
  #stamped = false;
  #savesLater = false;

  get state(): Readonly<SourceState> {
    return stateOf(this);
  }

  /** The settings of a source that exists. */
  get config(): SourceConfig {
    if (this.state.config) return this.state.config;
    throw new Refusal("source_not_found", `There is no source ${quote(this.name)}. Add it first.`);
  }

  save(patch: Partial<SourceState>): void {
    const state = Object.assign(stateOf(this), patch);
    if (!this.#savesLater) saveState(this, state);
  }

  /** Runs part of a transaction, and writes the source's row once for all its saves. Each write is billed. */
  savingOnce(work: () => void): void {
    this.#savesLater = true;
    try {
      work();
    } finally {
      this.#savesLater = false;
    }
    this.save({});
  }

  watch(patch: SourceState["watch"]): void {
    this.save({ watch: { ...this.state.watch, ...patch } });
  }

  /** The running transaction's stamp. The first call raises the counter. Only writers of facts call it. */
  stamp(): number {
    if (!this.#stamped) {
      this.save({ stamp: this.state.stamp + 1 });
      this.settleTimer.cancel(this.state.stamp);
    }
    this.#stamped = true;
    return this.state.stamp;
  }

  /** What the checks that are under way find will be out of date, so they are dropped. */
  dropRunningChecks(): void {
    this.checks.applied = this.checks.started;
    this.checks.running = undefined;
  }

  protected override begin(): void {
    this.#stamped = false;
  }
}

/** Refuses a call that this kind of source does not take. */
export function wrongKind(context: SourceContext, advice: string): Refusal {
  const { name, config } = context;
  return new Refusal("wrong_source_kind", `${quote(name)} is a ${config.kind} source. ${advice}`);
}
