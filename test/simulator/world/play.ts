import { takeOverGlobals } from "./globals.ts";

/**
 * Runs a story to its end on the world's clock. Gives what it returned, or the error if it threw or
 * got stuck.
 *
 * @param begin Starts the story, once the runtime's time and chance are out of its reach.
 */
export async function play(world, begin) {
  const restoreGlobals = takeOverGlobals(world);
  const end = await world.scheduler.run(begin()).catch((error) => error);
  restoreGlobals();
  return end;
}
