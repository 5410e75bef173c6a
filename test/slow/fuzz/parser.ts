import { createContext, Script } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { patience, runs } from "./runs.ts";
import { damaged, inflate, pumped } from "./texts.ts";

/** No measure of speed: vitest cannot interrupt a pattern that backtracks, and this can. */
const HANG_MS = Number(process.env.FUZZ_HANG_MS || 60_000);
const scope = createContext();
const call = new Script("work()");

/** Runs `work`, and throws if its synchronous part never ends. */
export const orHang = (work, timeout = HANG_MS) =>
  call.runInContext(Object.assign(scope, { work }), { timeout });

/** A plain `Error` with a message of ours, and no slip such as a TypeError that was passed on. */
export const inOurWords = (error) =>
  error.constructor === Error &&
  !/Cannot (read|convert)|is not (a function|iterable)|Invalid (regular|array|string)/.test(
    error.message,
  );

/**
 * Declares the properties of one parser: its samples pass, and damaged or pumped samples end in an
 * answer or in a refusal of the kind that it promises.
 *
 * @param parse Takes the text, and may assert on its own answer.
 * @param refuses An error class, or a test of an error. Without one, the parser never throws.
 * @param pumpChars How long a run is. Parsers of other people's text get longer ones.
 */
export function fuzzParser(name, { samples, parse, refuses, cases = 150, pumpChars = 4000 }) {
  const expected = (error) =>
    refuses?.prototype instanceof Error ? error instanceof refuses : refuses?.(error);
  async function survives(text) {
    try {
      await orHang(() => parse(text));
    } catch (error) {
      if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || !expected(error)) throw error;
      expect(error.message).toMatch(/\S/);
    }
  }
  test(name, patience, async () => {
    const texts = typeof samples === "function" ? await samples() : samples;
    for (const sample of texts) await parse(sample);
    await fc.assert(fc.asyncProperty(damaged(texts), survives), runs(cases));
    await fc.assert(
      fc.asyncProperty(pumped(texts), (pump) => survives(inflate(pump, pumpChars))),
      { ...runs(Math.ceil(cases / 10)), endOnFailure: true },
    );
  });
}
