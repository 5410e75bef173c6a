import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const LINEAGE = "durable-objects/lineage";
const TABLE = "(facts|fact_values|fact_versions)";

const WRITES = [
  new RegExp(`\\b(into|update( or \\w+)?|delete\\s+from)\\s+"?${TABLE}\\b`, "i"),
  /\b(inserter|saver|insert|update|delete)\(\s*(\w+\.)?(facts|factValues|factVersions)\b/,
  // A name in a list of tables, from which statements are built.
  new RegExp(`(?<!sqliteTable\\(\\s*|\\w\\[)"${TABLE}"\\s*[,\\]]`),
];
// What is remembered about closures is kept true by the writer, and by no caller.
const UPKEEP = [/\b(noteDoubt|forgetClosures)\(/];

const matches = (patterns, text) => patterns.some((pattern) => pattern.test(text));
const filesWith = (patterns) =>
  readdirSync(LINEAGE, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .filter((file) => matches(patterns, readFileSync(join(LINEAGE, file), "utf8")))
    .sort();

test("only store-fact.ts writes the facts tables", () => {
  expect(filesWith(WRITES)).toEqual([join("facts", "store-fact.ts")]);
  expect(filesWith(UPKEEP)).toEqual([join("facts", "store-fact.ts"), join("graph", "closure.ts")]);
});

test.each([
  "update facts set state = 'suspect'",
  "insert or replace into fact_versions values (?)",
  "delete from fact_values where fact = ?",
  "saver(facts)",
  "inserter(tables.factVersions)",
  "context.db.update(facts)",
  'for (const table of ["causes", "facts"])',
])("the search finds %s", (code) => {
  expect(matches(WRITES, code)).toBe(true);
});
