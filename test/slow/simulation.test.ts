import { expect, test } from "vitest";
import { run } from "#test/support/cli.ts";

const SEEDS = 120;
/** The seeds keep every core busy, which other test files may be sharing. */
const TIMEOUT_MS = 600_000;

const script = (name, ...args) => run(process.execPath, [`test/simulator/${name}`, ...args]);

test(
  "the promises hold over a fixed set of seeds, which meet every fault and denial",
  async () => {
    const { code, stdout } = await script("run.mjs", "--seeds", `${SEEDS}`);
    expect(stdout).toMatch(new RegExp(`${SEEDS} seeds, \\d+ operations, 0 failed`));
    expect(code, stdout).toBe(0);
  },
  TIMEOUT_MS,
);

test("the checker catches a planted bug", async () => {
  const { code, stdout } = await script("bugs.mjs", "consume without writing");
  expect(stdout).toMatch(/seed \d+ breaks promise 1/);
  expect(code).toBe(0);
});
