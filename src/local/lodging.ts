import { logError } from "#platform/log.ts";
import type { ObjectKind } from "#platform/rpc.ts";
import { alarmsOf, type Housed, type LocalEnv, type Place } from "./env.ts";
import { whileBusy } from "./residents.ts";

/** An alarm within this time stays with workerd, since its object is still in memory then. */
const NEAR_MS = 9000;

const isNear = (at: number | null) => at !== null && at < Date.now() + NEAR_MS;

/** One object's side of living in `serve`. */
export class Lodging implements Housed {
  readonly #place: Place;
  /** What `Alarms` is known to have for this object. */
  #kept: number | null | undefined;
  #isInAlarm = false;

  constructor(
    kind: ObjectKind,
    private readonly state: DurableObjectState,
    private readonly env: LocalEnv,
  ) {
    this.#place = { kind, id: state.id.toString() };
  }

  alarm(run: () => Promise<void>): Promise<void> {
    return whileBusy(this.#place, async () => {
      this.#isInAlarm = true;
      // It never throws.
      await run();
      await this.#handOverAlarm().catch((error) => logError("alarm_not_handed_over", error));
      this.#isInAlarm = false;
    });
  }

  /** The alarm is deleted only once `Alarms` has stored it, so a crash cannot lose it. */
  async #handOverAlarm(): Promise<void> {
    const { storage } = this.state;
    const at = await storage.getAlarm();
    if (isNear(at)) return;
    if (at !== this.#kept) await alarmsOf(this.env).keep(this.#place, at);
    this.#kept = at;
    if (at !== null && at === (await storage.getAlarm())) await storage.deleteAlarm();
  }

  async resume(isDue: boolean): Promise<void> {
    this.#kept = undefined;
    const at = isDue ? 0 : await this.state.storage.getAlarm();
    if (at === null) return;
    if (at > Date.now() + 2 * NEAR_MS) await this.#handOverAlarm();
    else await this.state.storage.setAlarm(Date.now());
  }

  isBlank(): boolean {
    const own = "select 1 from sqlite_master where tbl_name not glob '_cf_*' limit 1";
    return this.state.storage.sql.exec(own).toArray().length === 0;
  }

  async leave(): Promise<void> {
    const { storage } = this.state;
    await storage.sync();
    if (isNear(await storage.getAlarm()) || this.#isInAlarm) return;
    this.state.abort("It made room for another.");
  }
}
