import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { objectWorld } from "#test/support/objects.ts";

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

test("a fact read back from history makes its pins stale, though the lineage is not faulted", async () => {
  const world = objectWorld();
  const call = world.lineage("a");
  const observe = (version, expectedGeneration) =>
    call("observe", { key: "policy", version, value: version, expectedGeneration });
  for (const [generation, version] of ["v1", "v2", "v3"].entries())
    await observe(version, generation);
  await call("flush", {});

  // The store loses its place in history, and learns of it only while it is deleted.
  const db = world.db("lineage/a");
  for (const table of ["fact_values", "fact_versions", "facts"]) db.all(`delete from ${table}`);
  db.all("update stream set shipped_seq = 0");
  world.abort("lineage/a");
  await call("remove", {});
  await call("flush", {});

  await observe("v1");
  const dependencies = [{ key: "policy", generation: 1, required: true }];
  await call("publish", { artifact: { id: "plan", kind: "plan", payload: 1, dependencies } });
  await world.pass(1000);
  await observe("v3");

  expect((await call("status", {})).faulted).toBe(false);
  expect((await call("getObservation", { key: "policy" })).observation.version).toBe("v3");
  expect((await call("getArtifact", { id: "plan", revision: 1 })).artifact.status).toBe("stale");
});
