import type { DenialCode } from "#core/codes.ts";
import { OVERVIEW_LIMITS } from "#core/limits.ts";
import type { DenialCause, Window } from "#core/schemas/overview.ts";

export const PERIODS: Record<Window, { ms: number; count: number }> = {
  hour: { ms: 60_000, count: 60 },
  day: { ms: 3_600_000, count: 24 },
};

export const startOf = (window: Window, time: number): number => time - (time % PERIODS[window].ms);

/** The start of the oldest period that is shown at this time. */
export const firstStart = (window: Window, now: number): number =>
  startOf(window, now) - (PERIODS[window].count - 1) * PERIODS[window].ms;

/** Stands for the lineages that a crowded period has no room to name. No prefix matches it. */
export const UNNAMED = "";

export interface Grouping {
  cause: DenialCause;
  /** The effect ran all the same. */
  shadow: boolean;
}

/** One lineage's denials for one cause. */
export type Share = [lineage: string, count: number, lastAt: number, lastEventId: number];
export type StoredDenials = (Grouping & { shares: Share[] })[];
export type StoredAllows = [lineage: string, count: number][];

export interface StoredPeriod {
  allowed: number;
  allows: StoredAllows;
  denials: StoredDenials;
}

export const keyOf = ({ shadow, cause }: Grouping): string => JSON.stringify([shadow, cause]);

/** One period's row while decisions are added to it. It stays bounded, and its sums stay exact. */
export class PeriodCounts {
  #allowed: number;
  readonly #allows: Map<string, number>;
  readonly #groups = new Map<string, Grouping & { shares: Map<string, Share> }>();
  #shares = 0;

  constructor(
    { allowed, allows, denials }: StoredPeriod = { allowed: 0, allows: [], denials: [] },
  ) {
    this.#allowed = allowed;
    this.#allows = new Map(allows);
    for (const group of denials) {
      const shares = new Map(group.shares.map((share) => [share[0], share]));
      this.#groups.set(keyOf(group), { ...group, shares });
      this.#shares += shares.size;
    }
  }

  allow(lineage: string): void {
    const hasRoom = this.#allows.has(lineage) || this.#allows.size < OVERVIEW_LIMITS.allowing;
    const name = hasRoom ? lineage : UNNAMED;
    this.#allows.set(name, (this.#allows.get(name) ?? 0) + 1);
    this.#allowed++;
  }

  /** With no room for another cause, the denial is counted under its code. */
  deny(
    wanted: Grouping,
    code: DenialCode,
    { lineage, at, id }: { lineage: string; at: number; id: number },
  ): void {
    const hasRoom = this.#groups.has(keyOf(wanted)) || this.#groups.size < OVERVIEW_LIMITS.causes;
    const grouping = hasRoom ? wanted : { shadow: wanted.shadow, cause: { reason: code } };
    const group = this.#groups.get(keyOf(grouping)) ?? { ...grouping, shares: new Map() };
    this.#groups.set(keyOf(grouping), group);
    const canName = group.shares.has(lineage) || this.#shares < OVERVIEW_LIMITS.denying;
    const name = canName ? lineage : UNNAMED;
    const [, count = 0, lastAt = 0, lastId = 0] = group.shares.get(name) ?? [];
    if (count === 0) this.#shares++;
    group.shares.set(name, [name, count + 1, Math.max(at, lastAt), at >= lastAt ? id : lastId]);
  }

  stored(): StoredPeriod {
    return {
      allowed: this.#allowed,
      allows: [...this.#allows],
      denials: Array.from(this.#groups.values(), (group) => ({
        ...group,
        shares: [...group.shares.values()],
      })),
    };
  }
}
