const { FUZZ_TIMES, FUZZ_SEED } = process.env;

/** How many times the quick number of cases to run. */
export const TIMES = Number(FUZZ_TIMES || 1);
const SEED = Number(FUZZ_SEED || 1);

/** fast-check's settings for one property. A failure prints the seed, and FUZZ_SEED replays it. */
export const runs = (quick) => ({
  numRuns: quick * TIMES,
  seed: SEED,
  includeErrorInReport: true,
});

/** Vitest's settings for one property, with time for all of its cases. */
export const patience = { timeout: 180_000 * TIMES };
