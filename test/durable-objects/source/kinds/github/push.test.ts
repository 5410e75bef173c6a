import { expect, test } from "vitest";
import { parsePush } from "#objects/source/kinds/github/push.ts";

const MOVE = { ref: "refs/heads/main", before: "a".repeat(40), after: "b".repeat(40) };

test.for([
  [1_700_000_000, 1_700_000_000_000],
  ["2023-11-14T22:13:20Z", 1_700_000_000_000],
  ["soon", null],
  [null, null],
  [1e308, null],
  [-1e308, null],
  [1e13, null],
])("a push dated %s is placed at %s", ([pushed_at, pushedAt]) => {
  expect(parsePush({ ...MOVE, repository: { pushed_at } })).toMatchObject({ pushedAt });
});
