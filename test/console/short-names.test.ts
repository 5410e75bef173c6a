import { expect, test } from "vitest";
import { shortenApart, shortenMiddle } from "#console/ui/short-names.ts";

test("a long name loses its middle, and no character is split", () => {
  expect(shortenMiddle("plans/2026/q4/europe/berlin", 16)).toBe("plans/…pe/berlin");
  expect(shortenMiddle("plan", 4)).toBe("plan");
  expect(shortenMiddle("👩‍🚀".repeat(9), 6)).toBe("👩‍🚀👩‍🚀…👩‍🚀👩‍🚀👩‍🚀");
});

test.for([
  ["at the end", (part) => `plans/2026/q4/europe/warehouses/${part}`],
  ["at the start", (part) => `${part}/plans/2026/q4/europe/warehouses`],
  ["in the middle", (part) => `plans/2026/q4/europe/${part}/warehouses/weekly-restock`],
  [
    "in two places",
    (part) => `plans/2026/q4/${part[0]}/${"x".repeat(40)}/${part}/weekly-restock-plan`,
  ],
])("names that differ %s stay apart", ([, nameOf]) => {
  const names = ["berlin", "bern", "bergen", "paris", "parma", "oslo"].map(nameOf);
  const short = [...shortenApart(names, 20).values()];
  expect(new Set(short).size).toBe(names.length);
  expect(Math.max(...short.map((name) => name.length))).toBeLessThanOrEqual(20);
});
