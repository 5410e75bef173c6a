import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { StillholdsError } from "#client/error.ts";
import type { CallOptions } from "#client/index.ts";
import { useSession } from "./session.ts";

/** A fact can lapse with no event, so every view is also loaded again on a timer. */
const REFRESH_MS = 10_000;
const PAGE_ROWS = 50;
const MOST_ROWS = 2000;

/** Changes when the thing on screen is known to have changed. Views below it then load again. */
export const Pulse = createContext("");

export interface Loaded<Data> {
  /** The last answer. It is kept beside a later error. */
  data?: Data | undefined;
  error?: Error | undefined;
  loadedAt?: string | undefined;
  /** Whether `data` still answers an earlier key. */
  behind: boolean;
  retry(): void;
}

type Outcome<Data> = Pick<Loaded<Data>, "data" | "error" | "loadedAt"> & { key?: string };

/**
 * Loads what `key` names and keeps it current, one request at a time, while the tab is visible.
 * With `keep`, the old answer stays on screen until the new key has one. With `once`, it is
 * loaded again only on `retry`.
 */
export function useLoad<Data>(
  key: unknown[],
  load: (options: CallOptions) => Promise<Data>,
  { everyMs = REFRESH_MS, keep = false, once = false } = {},
): Loaded<Data> {
  const { signOut } = useSession();
  const name = JSON.stringify(key);
  const [outcome, setOutcome] = useState<Outcome<Data>>({});
  const again = useRef(() => {});
  const pulse = useContext(Pulse);
  const seen = useRef(pulse);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    let state: "idle" | "busy" | "asked again" = "idle";
    const wasAskedAgain = () => state === "asked again";
    const run = async () => {
      if (document.hidden && !once) return;
      clearTimeout(timer);
      const idle = state === "idle";
      state = idle ? "busy" : "asked again";
      if (!idle) return;
      try {
        const data = await load({ signal });
        if (!signal.aborted) setOutcome({ key: name, data, loadedAt: new Date().toISOString() });
      } catch (thrown) {
        if (signal.aborted) return;
        const error = thrown instanceof Error ? thrown : new Error(String(thrown));
        const status = error instanceof StillholdsError ? error.status : undefined;
        if (status === 401) return signOut("The key no longer works. Sign in again.");
        const gone = status === 403 || status === 404;
        setOutcome((last) => ({ ...(last.key === name && !gone && last), key: name, error }));
      }
      if (!signal.aborted && !once) timer = window.setTimeout(run, wasAskedAgain() ? 0 : everyMs);
      state = "idle";
    };
    again.current = run;
    if (!once) document.addEventListener("visibilitychange", run, { signal });
    void run();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [name]);

  useEffect(() => {
    if (seen.current !== pulse) again.current();
    seen.current = pulse;
  }, [pulse]);

  const behind = outcome.key !== name;
  const shown = behind ? { data: keep ? outcome.data : undefined } : outcome;
  return { ...shown, behind, retry: () => again.current() };
}

export interface Listed<Item> extends Loaded<{ items: Item[]; more: boolean }> {
  /** Absent once the list is as long as the console shows. */
  showMore: (() => void) | undefined;
}

/** The start of one of the SDK's lists, which grows on request. */
export function useList<Item>(
  key: unknown[],
  list: (options: CallOptions) => AsyncIterable<Item>,
  { everyMs = REFRESH_MS, rows = PAGE_ROWS } = {},
): Listed<Item> {
  const name = JSON.stringify(key);
  const [grown, setGrown] = useState({ name, size: rows });
  const size = grown.name === name ? grown.size : rows;
  const loaded = useLoad(
    [name, size],
    async (options) => {
      const items: Item[] = [];
      for await (const item of list(options)) {
        if (items.length === size) return { items, more: true };
        items.push(item);
      }
      return { items, more: false };
    },
    { everyMs, keep: true },
  );
  const showMore = () => setGrown({ name, size: size + rows });
  return { ...loaded, showMore: size < MOST_ROWS ? showMore : undefined };
}
