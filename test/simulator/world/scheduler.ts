const START = Date.UTC(2030, 0, 1);
/** An ordinary run takes a few thousand. More means that something spins. */
const MOST_TIMERS = 100_000;

/** Virtual time. One timer runs at a time, and all that it sets off has stopped before the next. */
export function createScheduler() {
  // Latest first, so that the next one is popped.
  const timers = [];
  const scheduler = {
    now: START,

    after(ms, run) {
      const timer = { at: scheduler.now + Math.max(0, ms), run };
      timers.splice(timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
      return timer;
    },

    cancel(timer) {
      const index = timers.indexOf(timer);
      if (index >= 0) timers.splice(index, 1);
    },

    sleep: (ms) => new Promise((resolve) => scheduler.after(ms, resolve)),

    abortAfter(ms) {
      const controller = new AbortController();
      scheduler.after(ms, () => controller.abort("timeout"));
      return controller.signal;
    },

    /** Moves time on until `story` ends. */
    async run(story) {
      let ended = false;
      const end = () => {
        ended = true;
      };
      story.then(end, end);
      for (let count = 0; count < MOST_TIMERS; count++) {
        await promisesAtRest();
        if (ended) return story;
        const timer = timers.pop();
        if (!timer) throw new Error("A call waits for ever.");
        scheduler.now = timer.at;
        timer.run();
      }
      throw new Error("The service never comes to rest.");
    },
  };
  return scheduler;
}

/** A tick that is queued from a microtask runs once no microtask is left. */
const promisesAtRest = () =>
  new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
