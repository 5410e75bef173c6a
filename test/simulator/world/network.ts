import { LONGEST_DELAY_MS } from "./faults.ts";

const USUAL_DELAY_MS = 25;

/** Carries requests and answers. Each has its own delay, so they overtake each other. */
export function createNetwork(world) {
  const { scheduler, random } = world;
  const cutUntil = new Map();
  const heldUntil = new Map();
  const longDelay = () => random.between(1, random.pick([400, 2500, LONGEST_DELAY_MS]));
  const delay = () => (world.strikes("delay") ? longDelay() : random.between(1, USUAL_DELAY_MS));
  const isCut = (link) => world.faults && scheduler.now < (cutUntil.get(link) ?? 0);

  return {
    cut(links, ms) {
      for (const link of links) cutUntil.set(link, scheduler.now + ms);
    },

    /** Keeps a link's answers back for a time, while its requests get through. */
    holdAnswers(link, ms) {
      heldUntil.set(link, scheduler.now + ms);
    },

    /** Runs `serve` at the far end of a link. May never settle: the caller needs its own timeout. */
    send: (link, serve, { mayRepeat = true } = {}) =>
      new Promise((resolve, reject) => {
        const fail = (error) => scheduler.after(delay(), () => reject(error));
        const heldMs = () => Math.max(0, (heldUntil.get(link) ?? 0) - scheduler.now);
        const carry = (arrive, waitMs = 0) => {
          if (!isCut(link) && !world.strikes("drop")) scheduler.after(waitMs + delay(), arrive);
          else if (random.chance(0.7)) fail(new Error("The connection was lost."));
        };
        carry(() => serve().then((answer) => carry(() => resolve(answer), heldMs()), fail));
        if (mayRepeat && world.strikes("repeat")) {
          scheduler.after(longDelay(), () => serve().catch(() => {}));
        }
      }),
  };
}
