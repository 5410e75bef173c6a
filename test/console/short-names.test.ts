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

test.for([
  "plans/2026/{q3,q4}/europe/warehouses/{berlin,paris}/weekly-restock",
  "plans/2026/{q3,q4}/europe/distribution/{berlin,paris}/warehouses/inventory/{weekly,monthly}-restock-plan",
  "{eu,us}/customers/accounts/{1001,1002,1012,2001}/billing/subscriptions/renewal/{plan,review}",
  "plans/2026/europe/warehouses/restock{,/restock,/restock/restock}",
  "plans/2026/europe/{👩‍🚀,👨‍🚀}/warehouses/{東京,大阪}/weekly-restock-plan",
])("all of %s stay apart", (pattern) => {
  const names = pattern
    .split(/[{}]/)
    .reduce(
      (starts, part) => starts.flatMap((start) => part.split(",").map((end) => start + end)),
      [""],
    );
  const short = [...shortenApart(names, 20).values()];
  expect(new Set(short).size).toBe(names.length);
  for (const name of short) expect(shortenMiddle(name, 20)).toBe(name);
});

test("the words that differ are shown whole", () => {
  const nameOf = (quarter, city) =>
    `plans/2026/${quarter}/europe/warehouses/${city}/weekly-restock`;
  const names = ["q3", "q4"].flatMap((quarter) => [
    nameOf(quarter, "berlin"),
    nameOf(quarter, "paris"),
  ]);
  expect(shortenApart(names, 20).get(names[0])).toMatch(/^….*q3.*….*berlin.*…$/);
});
