import { type Caller, SERVICE } from "#core/access.ts";
import type { Calls } from "#core/calls/call.ts";
import { CHAIN_START } from "#core/chain.ts";
import { HOLD_MARGIN_MS } from "#core/hold.ts";
import type { Actor } from "#core/schemas/fields.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { timestamp } from "#core/time.ts";
import { logError } from "../log.ts";
import { type ObjectClient, type ObjectKind, objectClient } from "../rpc.ts";
import { appendEvent, chainHead, type EventIndex } from "./outbox.ts";
import type { ObjectPorts } from "./ports.ts";
import { inserter } from "./statements.ts";
import { type Schema, Store } from "./store.ts";
import { stream } from "./tables.ts";

/** How long an event waits for others to share its trip to D1. */
const SHIP_DELAY_MS = 500;

/** A clock that is behind by no more than this is waited for. Holds have that much margin. */
const CLOCK_WAIT_MS = HOLD_MARGIN_MS;

const insertStream = inserter(stream);

/** What every use case of an object works with: its store, its clock and its history. */
export class ObjectContext<Ports extends ObjectPorts = ObjectPorts> {
  readonly sql: Store;
  name = "";
  /** The object's clock. It stands still during a transaction. See {@link tick}. */
  now = 0;
  /** Whose transaction is running. */
  actor: Actor = SERVICE;
  /** That of the request whose transaction is running. */
  traceparent: string | undefined;
  /** The key under which {@link remembered} values are kept. A rollback replaces it. */
  memory: object = {};
  /** Told of each event, inside the transaction that records it. */
  onEvent: (event: HistoryEvent) => void = () => {};
  /** Ends whatever was timed by the clock before it went back. If there is a store, it runs inside a transaction. */
  onClockSetBack: (byMs: number) => void = () => {};
  /** Throws while the object takes no work. It also stops a call that was admitted before, and has waited. */
  admitWork: () => void = () => {};
  /** Set until the object has made sure that its store was not rolled back. Once there is a store, calls wait for it. */
  checkStore: (() => Promise<void>) | undefined;
  /** Why the last trip to D1 failed, if it did. */
  shipFailure: string | undefined;

  #inTransaction = false;
  #stored: boolean | undefined;
  #recorded = false;
  #alarmAt = Infinity;

  constructor(
    readonly kind: ObjectKind,
    schema: Schema,
    readonly ports: Ports,
  ) {
    this.sql = new Store(ports.storage, schema);
  }

  /** Whether the object has a store. The first look migrates an older store and refuses a newer one. */
  get stored(): boolean {
    if (this.#stored !== undefined) return this.#stored;
    const stored = this.sql.open();
    if (stored) {
      const head = chainHead(this);
      this.name = head.name;
      this.now = Math.max(this.now, head.at);
      // An alarm is dropped after six failures, and would otherwise stay lost until the next write.
      if (head.seq > head.shippedSeq) this.wakeSoon();
    }
    this.#stored = stored;
    return stored;
  }

  /** Makes the store. Call it inside the first write's transaction, so that a refusal stores nothing. */
  createStore(): void {
    if (this.stored) return;
    this.sql.create();
    insertStream(this, {
      id: 1,
      name: this.name,
      shippedSeq: 0,
      shippedHash: CHAIN_START.hash,
      clock: 0,
      restoreId: this.ports.restoreId,
    });
    this.#stored = true;
  }

  /**
   * Reads the clock. Call it after every `await`, unless a transaction comes next. If the clock has
   * gone back far, waiting for it would keep everything from expiring, so the object goes back too.
   */
  tick(): number {
    if (this.#inTransaction) return this.now;
    const time = this.ports.now();
    if (this.now - time > CLOCK_WAIT_MS) this.#setBack(time);
    else this.now = Math.max(this.now, time);
    return this.now;
  }

  #setBack(time: number): void {
    const from = this.now;
    this.now = time;
    if (!this.stored) {
      // What it has in memory, such as a hold, was timed by the old clock too.
      this.onClockSetBack(from - time);
      return;
    }
    try {
      this.#run(SERVICE, () => {
        this.sql.exec("update stream set clock = ?1, used_at = min(used_at, ?1)", time);
        // A store with no events holds only the pages of a restore, which has yet to join D1's chain.
        if (chainHead(this).seq > 0)
          this.record("clock.set_back", { from: timestamp(from), to: timestamp(time) });
        this.onClockSetBack(from - time);
      });
    } catch (error) {
      // Nothing was ended, so the next reading must notice it again.
      this.now = from;
      throw error;
    }
    this.forget();
  }

  /** Runs `work` as one transaction. It must be synchronous, and anything it throws rolls it back. */
  transact<T>(actor: Actor, work: () => T): T {
    this.admitWork();
    return this.upkeep(work, actor);
  }

  /** As {@link transact}, for what must go on while the object takes no other work, such as history. */
  upkeep<T>(work: () => T, actor: Actor = SERVICE): T {
    // The first look at the store gives the last time that the object knew.
    void this.stored;
    this.tick();
    return this.#run(actor, work);
  }

  #run<T>({ id, name, traceparent }: Actor & Pick<Caller, "traceparent">, work: () => T): T {
    const wasStored = this.stored;
    const wasInTransaction = this.#inTransaction;
    this.#inTransaction = true;
    this.actor = { id, name };
    this.traceparent = traceparent;
    this.#recorded = false;
    this.begin();
    try {
      const result = this.sql.transaction(work);
      if (this.#recorded) this.wakeSoon();
      return result;
    } catch (error) {
      this.#stored = wasStored;
      this.forget();
      throw error;
    } finally {
      this.#inTransaction = wasInTransaction;
    }
  }

  /** Runs at the start of each transaction. */
  protected begin(): void {}

  /** Drops all that is {@link remembered}. Call it after changing rows that it was worked out from. */
  forget(): void {
    this.memory = {};
  }

  /** Writes an event with the change that it tells of. `data` holds digests, never payloads or secrets. */
  record(type: `${string}.${string}`, data: Record<string, unknown>, index: EventIndex = {}): void {
    this.#recorded = true;
    this.onEvent(appendEvent(this, type, data, index));
  }

  /** Has the alarm run shortly. It then works out the next time from the jobs. */
  wakeSoon(): void {
    this.wakeAt(this.ports.now() + SHIP_DELAY_MS);
  }

  /** Brings the alarm forward. After a restart the alarm's time is not known, and a far `time` could
   * put off an earlier alarm, so pass only near ones. */
  wakeAt(time: number): void {
    if (time >= this.#alarmAt) return;
    this.#alarmAt = time;
    this.ports.storage.setAlarm(time).catch((error) => {
      this.#alarmAt = Infinity;
      logError("alarm_not_set", error, { name: this.name });
    });
  }

  alarmFired(): void {
    this.#alarmAt = Infinity;
  }

  peer<T extends Calls<T>>(
    kind: ObjectKind,
    name: string,
    timeoutMs: number,
    caller: Caller = SERVICE,
  ): ObjectClient<T> {
    return objectClient(() => this.ports.peer(kind, name, timeoutMs), name, caller);
  }
}
