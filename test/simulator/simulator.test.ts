import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plant, ROOT, withSimulator } from "./bundle.mjs";
import { BUGS } from "./planted-bugs.mjs";

const QUICK_SEEDS = 120;
/** The quick set keeps every core busy, which other test files may be sharing. */
const QUICK_TIMEOUT_MS = 600_000;

const script = (name, ...args) =>
  new Promise((resolve) => {
    const file = join(ROOT, "test/simulator", name);
    execFile(process.execPath, [file, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });

test(
  "the six promises hold over a fixed set of seeds, which meet every fault and denial",
  async () => {
    const { code, output } = await script("run.mjs", "--seeds", `${QUICK_SEEDS}`);
    expect(output).toMatch(new RegExp(`${QUICK_SEEDS} seeds, \\d+ operations, 0 failed`));
    expect(code, output).toBe(0);
  },
  QUICK_TIMEOUT_MS,
);

test("a seed replays to the same history, whatever ran before it", async () => {
  const [together, alone] = await withSimulator(undefined, async (run) => {
    const recordsOf = async (first, last) => {
      const records = [];
      await run({ first, last, trace: true }, ({ record }) => records.push(record));
      return records;
    };
    return [await recordsOf(1, 5), await recordsOf(3, 5)];
  });
  expect(alone[0].events.length).toBeGreaterThan(50);
  expect(alone).toEqual(together.slice(2));
  expect(alone[0].events).not.toEqual(alone[1].events);
});

test("the checker catches a planted bug", async () => {
  const { code, output } = await script("bugs.mjs", "consume without writing");
  expect(output).toMatch(/seed \d+ breaks promise 1/);
  expect(code).toBe(0);
});

test.each(BUGS)("the planted bug $name still applies", (bug) => {
  const text = readFileSync(join(ROOT, bug.file), "utf8");
  expect(plant(text, bug)).not.toBe(text);
});

test("the checker imports nothing from the product", () => {
  const folder = join(ROOT, "test/simulator/checker");
  for (const file of readdirSync(folder)) {
    expect(readFileSync(join(folder, file), "utf8"), file).not.toMatch(/from "\.\./);
  }
});
