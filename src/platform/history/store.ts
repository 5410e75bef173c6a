import type { Link } from "#core/chain.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { TROUBLES, type Trouble } from "#core/schemas/trouble.ts";
import type { ObjectKind } from "../rpc.ts";

/** An event as the outbox and D1 keep it. */
export interface StoredEvent extends Link {
  type: string;
  at: number;
  subject: string | null;
  reference: string | null;
  body: string;
}

export const HEALTH = { faulted: 0, needsAttention: 1, healthy: 2 } as const;

/** An object's line in the directory. */
export interface Listing {
  troubles: Trouble[];
  summary: Record<string, unknown>;
}

/** The troubles of which there is some sign. */
export function troublesAmong(signs: Partial<Record<Trouble, unknown>>): Trouble[] {
  return TROUBLES.filter((trouble) => signs[trouble]);
}

export interface Stream {
  kind: ObjectKind;
  name: string;
}

/** Where history goes. D1 in production. */
export interface HistoryStore {
  /** The last event of a stream. `isNew` says that the object has never shipped, which saves a search. */
  head(stream: Stream, isNew?: boolean): Promise<Link>;
  /**
   * Adds events, all or none, and fails if any of their places is taken. With them, or just before, it replaces the
   * stream's listing, removes it (null) or leaves it (undefined).
   */
  append(stream: Stream, events: StoredEvent[], listing: Listing | null | undefined): Promise<void>;
  /** Replaces or removes the stream's listing, with no event. */
  list(stream: Stream, listing: Listing | null): Promise<void>;
  /**
   * Events in order. A page of large events may hold fewer than `limit`. If retention has dropped
   * some that were asked for, the page starts after `checkpoint`.
   */
  read(
    stream: Stream,
    after: number,
    limit: number,
  ): Promise<{ events: StoredEvent[]; more: boolean; checkpoint?: Link | undefined }>;
}

export function streamName({ kind, name }: Stream): string {
  return `${kind}/${name}`;
}

export function toEvent({ body, hash }: Pick<StoredEvent, "body" | "hash">): HistoryEvent {
  return { ...JSON.parse(body), hash };
}
