import { SERVICE_LIMITS } from "#core/limits.ts";
import { timestamp } from "#core/time.ts";
import type { Listing } from "../history/store.ts";
import type { ObjectContext } from "./context.ts";
import { pendingEvents } from "./outbox.ts";
import { scalar } from "./statements.ts";

/**
 * Keeps an object's line in the directory current, so that nobody has to ask the object whether it is
 * in trouble. The line usually goes with a shipment. Trouble that has no event is sent by itself.
 */
export class Lister {
  /** What D1 has. Undefined after a restart, and null after a write of unknown fate. */
  #listed: string | null | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: ObjectContext,
    private readonly listingOf: () => Listing | null,
  ) {}

  async catchUp(): Promise<void> {
    if (!this.isBehind()) return;
    const { context } = this;
    await this.sendWith(0, async (listing) => {
      if (listing !== undefined) await context.ports.history.list(context, listing);
    });
  }

  /**
   * Has `write` take the line, or undefined if D1 has it. Writes take turns, so that the newest stays.
   *
   * @param leaving How many of the waiting events go with it.
   */
  sendWith(
    leaving: number,
    write: (listing: Listing | null | undefined) => Promise<void>,
  ): Promise<void> {
    const turn = this.#lastWrite.then(async () => {
      const listing = this.#listing(leaving);
      const listed = JSON.stringify(listing);
      const isListed = listed === this.#listed;
      this.#listed = null;
      await write(isListed ? undefined : listing);
      this.#listed = listed;
    });
    this.#lastWrite = turn.catch(() => {});
    return turn;
  }

  /** For when it is not known what D1 has. */
  forget(): void {
    this.#listed = null;
  }

  /** An object that wakes healthy says nothing, or each poll of a source would write to D1. */
  isBehind(): boolean {
    const listing = this.#listing(0);
    // D1 may have this trouble, and must hear of its end even if that comes before the next write.
    if (this.#listed === undefined && listing?.troubles.length) this.forget();
    return this.#listed !== undefined && JSON.stringify(listing) !== this.#listed;
  }

  #listing(leaving: number): Listing | null {
    const { context } = this;
    const listing = this.listingOf();
    const events = pendingEvents(context) - leaving;
    if (!listing || events <= 0) return listing;
    const oldest = scalar(context, "select at from outbox order by id limit 1 offset ?", leaving);
    if (oldest === null || context.now - oldest < SERVICE_LIMITS.backlogMs) return listing;
    return {
      troubles: [...listing.troubles, "outbox_backlog"],
      summary: { ...listing.summary, backlog: { events, since: timestamp(oldest) } },
    };
  }
}
