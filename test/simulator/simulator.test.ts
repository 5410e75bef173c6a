import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, withSimulator } from "./bundle.mjs";
import { plantSwitched } from "./plant.mjs";
import { BUGS } from "./planted-bugs/index.mjs";

test("a few seeds keep the promises, and each replays to the same history whatever ran before it", async () => {
  const [together, alone] = await withSimulator([], async (run) => {
    const recordsOf = async (first, last) => {
      const records = [];
      await run({ first, last, trace: true }, ({ record, breaches }) =>
        records.push({ ...record, breaches }),
      );
      return records;
    };
    return [await recordsOf(1, 5), await recordsOf(3, 5)];
  });
  expect(together.flatMap(({ breaches }) => breaches)).toEqual([]);
  expect(alone[0].events.length).toBeGreaterThan(50);
  expect(alone).toEqual(together.slice(2));
  expect(alone[0].events).not.toEqual(alone[1].events);
});

test.each(BUGS)("the planted bug $name still applies", (bug) => {
  const text = readFileSync(join(ROOT, bug.file), "utf8");
  expect(plantSwitched(text, [bug])).not.toBe(text);
});

test("the checker imports nothing from the product", () => {
  const folder = join(ROOT, "test/simulator/checker");
  for (const file of readdirSync(folder, { recursive: true })) {
    if (!file.endsWith(".ts")) continue;
    for (const [, name] of readFileSync(join(folder, file), "utf8").matchAll(/from "(.+)"/g)) {
      const isOwn = name.startsWith(".") && join(folder, file, "..", name).startsWith(folder);
      expect(isOwn || name.startsWith("node:"), `${file} imports ${name}`).toBe(true);
    }
  }
});
