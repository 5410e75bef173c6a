/** Rejects if `work` takes longer than `ms`. The work itself goes on, and may still succeed. */
export async function within<T>(ms: number, work: PromiseLike<T>): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | null = null;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer in ${ms} ms`)), ms);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Gives `work` a signal that aborts after `ms`, or as soon as the work has ended, which frees any
 * body that it left unread. The timer of `AbortSignal.timeout` cannot be cleared, and would keep an
 * object awake, and billed, for the whole time.
 */
export async function abortingAfter<T>(
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}
