import { expect, test } from "vitest";
import { OVERVIEW_LIMITS } from "#core/limits.ts";
import { PeriodCounts } from "#worker/overview/period-counts.ts";

test("a crowded period stays bounded, and its sums stay exact", () => {
  let counts = new PeriodCounts();
  for (let id = 1; id <= 20_000; id++) {
    const lineage = `order-${id}`;
    const cause = { reason: "changed", source: "stock", key: `item-${id % 700}` };
    counts.allow(lineage);
    counts.deny({ cause, shadow: false }, "artifact_stale", { lineage, at: id, id });
    if (id % 3000 === 0) counts = new PeriodCounts(JSON.parse(JSON.stringify(counts.stored())));
  }
  const { allowed, allows, denials } = counts.stored();
  const shares = denials.flatMap((group) => group.shares);
  const sum = (rows) => rows.reduce((total, [, count]) => total + count, 0);
  expect([allowed, sum(allows), sum(shares)]).toEqual([20_000, 20_000, 20_000]);
  expect(allows).toHaveLength(OVERVIEW_LIMITS.allowing + 1);
  expect(denials).toHaveLength(OVERVIEW_LIMITS.causes + 1);
  expect(denials.at(-1).cause).toEqual({ reason: "artifact_stale" });
  expect(shares.length).toBeLessThanOrEqual(OVERVIEW_LIMITS.denying + denials.length);
});
