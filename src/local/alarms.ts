import { DurableObject } from "cloudflare:workers";
import { LOCAL_LIMITS } from "#core/limits.ts";
import { SET_ASIDE_ALARMS } from "#core/local.ts";
import { logError } from "#platform/log.ts";
import { scalar } from "#platform/object/statements.ts";
import { type AlarmCalls, housed, type LocalEnv, type Place } from "./env.ts";
import { hasFile, removeFile, storedIds } from "./files.ts";
import { visit } from "./residents.ts";

/** The time of an object that has yet to be asked whether it has an alarm. */
const UNKNOWN = 0;
const RETRY_MS = 60_000;
const WAKES_PER_RUN = 100;

type Row = Pick<Place, "kind" | "id"> & { at: number };

/**
 * The alarms of all objects that are not about to run one. workerd would start every overdue alarm
 * at the same moment, as after a night off. This wakes one object at a time.
 */
export class Alarms extends DurableObject<LocalEnv> implements AlarmCalls {
  readonly #store = this.ctx.storage;

  constructor(state: DurableObjectState, env: LocalEnv) {
    super(state, env);
    this.#store.sql.exec(
      `create table if not exists alarms (id text primary key, kind text not null, at integer not null) without rowid;
       create index if not exists alarms_at on alarms (at)`,
    );
  }

  /** Where `serve` has set workerd's own list of alarms aside, every object is asked for its alarm. */
  async start(): Promise<void> {
    for (const kind of ["lineage", "source"] as const) {
      if (!(await hasFile(this.env, kind, SET_ASIDE_ALARMS))) continue;
      const ids = await storedIds(this.env, kind);
      this.#store.transactionSync(() => {
        for (const id of ids)
          this.#store.sql.exec("insert or ignore into alarms values (?, ?, ?)", id, kind, UNKNOWN);
      });
      await removeFile(this.env, kind, SET_ASIDE_ALARMS);
    }
    await this.#arm();
  }

  async keep({ kind, id }: Place, at: number | null): Promise<void> {
    if (at === null) this.#store.sql.exec("delete from alarms where id = ?", id);
    else this.#store.sql.exec("insert or replace into alarms values (?, ?, ?)", id, kind, at);
    await this.#arm();
  }

  override async alarm(): Promise<void> {
    // The latest first, so that a backlog does not make today's alarms late too.
    const latestDue = "select kind, id, at from alarms where at <= ? order by at desc limit 1";
    for (let count = 0; count < WAKES_PER_RUN; count++) {
      const startedAt = Date.now();
      const [due] = this.#store.sql.exec<Row>(latestDue, startedAt).toArray();
      if (!due) break;
      await this.#wake(due);
      // A wake takes longer when the process is busy, and the rest then grows with it.
      const tookMs = Math.min(Date.now() - startedAt, 1000);
      await scheduler.wait(Math.max(1000 / LOCAL_LIMITS.wakesPerSecond - tookMs, tookMs));
    }
    await this.#arm();
  }

  async #wake({ at, ...place }: Row): Promise<void> {
    const { env } = this;
    // Meanwhile the object may hand over another time, which must stay.
    const unchanged = "where id = ? and at = ?";
    try {
      await visit(env, place, { waits: true, mayBeBlank: at === UNKNOWN }, () =>
        housed(env, place).resume(at !== UNKNOWN),
      );
      this.#store.sql.exec(`delete from alarms ${unchanged}`, place.id, at);
    } catch (error) {
      logError("object_unreachable", error, { id: place.id, call: "resume" });
      const later = Date.now() + RETRY_MS;
      this.#store.sql.exec(`update alarms set at = ? ${unchanged}`, later, place.id, at);
    }
  }

  async #arm(): Promise<void> {
    const set = (await this.#store.getAlarm()) ?? Infinity;
    const first = scalar(this.#store, "select min(at) from alarms");
    if (first === null) return;
    const next = Math.max(first, Date.now() + 1);
    if (next < set) await this.#store.setAlarm(next);
  }
}
