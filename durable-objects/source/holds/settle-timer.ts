/** Short of the wait for a shipment, so that one alarm serves both. */
const GATHER_MS = 250;

/** Times the changes that have holders to tell. It is for metrics only, so a restart may lose some. */
export class SettleTimer {
  readonly #startedAt = new Map<number, number>();
  #timesMs: number[] = [];
  reportAt: number | null = null;

  start(stamp: number, now: number): void {
    this.#startedAt.set(stamp, now);
  }

  /** Ends the timing of each change before `firstUnsettled`. Says whether any is left to report. */
  stop(firstUnsettled: number, now: number): boolean {
    for (const [stamp, startedAt] of this.#startedAt) {
      if (stamp >= firstUnsettled) continue;
      this.#startedAt.delete(stamp);
      this.#timesMs.push(Math.max(0, now - startedAt));
      this.reportAt ??= now + GATHER_MS;
    }
    return this.reportAt !== null;
  }

  /** For a transaction that was rolled back, whose stamp will be given again. */
  cancel(stamp: number): void {
    this.#startedAt.delete(stamp);
  }

  take(): number[] {
    this.reportAt = null;
    return this.#timesMs.splice(0);
  }
}
