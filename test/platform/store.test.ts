import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { SMALL_STORE_LIMITS } from "#core/limits.ts";
import { layout, migrations } from "#migrations/lineage/index.ts";
import { facts, leases, onceKeys } from "#objects/lineage/tables.ts";
import { placesOf } from "#platform/object/layout.ts";
import { inserter, saver } from "#platform/object/statements.ts";
import { Store } from "#platform/object/store.ts";
import { durableStorage, openDatabase } from "#test/support/storage.ts";
import { layoutAfter } from "../../scripts/table-layout.mjs";

function newStore(schema = { migrations, layout }) {
  const db = openDatabase();
  onTestFinished(() => db.close());
  const open = (as = schema) => new Store(durableStorage(db), as);
  const sql = open();
  sql.create();
  const tables = () => db.all("select name from sqlite_master where type = 'table'");
  return { sql, open, tables: () => tables().map(({ name }) => name) };
}

const all = ({ sql }, table) => sql.exec(`select * from ${table}`).toArray();
const useKey = (store, onceKey) => inserter(onceKeys)(store, { onceKey, decisionId: "d" });
const useKeys = (store, count) => {
  for (let n = 0; n < count; n++) useKey(store, `key-${n}`);
};

test("the layout is that of the migrations, and no two tables share their places", () => {
  expect(layout).toEqual(layoutAfter(migrations.flat()));
  expect(new Set(layout.map(({ name }) => placesOf(name).first)).size).toBe(layout.length);
});

const id = fc.integer({ min: 1, max: 5 });
const word = fc.constantFrom("a", "b", "1", "01", "it's, (odd");
const maybe = (value) => fc.option(value, { freq: 4 });
const FACT = { source: "", version: "v", digest: "d", state: "current", observedAt: 1, stamp: 0 };
const LEASE = {
  token: "t",
  revision: 1,
  epoch: "e",
  effectDigest: "d",
  target: "t",
  operation: "o",
};
const TIMES = { assurance: "declared", issuedAt: 1, ttlMs: 1 };
const fact = fc.record({ id, key: word, generation: maybe(id), replaced: fc.boolean() });
const lease = fc.record({ id: maybe(id), requestKey: maybe(word), expiresAt: id });
const statement = (text, ...values) =>
  fc.tuple(...values).map((given) => ({ sql }) => [
    sql
      .exec(text, ...given)
      .toArray()
      .map(JSON.stringify)
      .sort(),
    sql.exec("select changes() as n").one(),
  ]);

const step = fc.oneof(
  fact.map((row) => (store) => inserter(facts)(store, { ...FACT, ...row })),
  fact.map((row) => (store) => saver(facts)(store, { ...FACT, ...row, key: `key-${row.id}` })),
  lease.map((row) => (store) => inserter(leases)(store, { ...LEASE, ...TIMES, ...row })),
  word.map((key) => (store) => useKey(store, key)),
  word.map((onceKey) => (store) => saver(onceKeys)(store, { onceKey, decisionId: "again" })),
  statement("delete from once_keys where once_key = ? returning 1", word),
  statement("delete from leases as l where l.id in (select id from facts where key = ?)", word),
  statement("update leases set expires_at = expires_at + ?, token = 'a, (b' where id > ?", id, id),
  statement("update leases set issued_at = expires_at, expires_at = issued_at"),
  statement(
    `with recursive n(i) as (select ?1 union select i + 1 from n where i < 4)
     update facts set cause = (select max(once_key) from once_keys), stamp = ?1
     where id in (select i from n) returning id`,
    id,
  ),
);

test("a small store answers, refuses and ends as the real tables do", () => {
  const [small, real] = [newStore(), newStore({ migrations })];
  const TABLES = ["facts", "leases", "once_keys"];
  const outcome = (store, run) => {
    try {
      return run(store);
    } catch (error) {
      if (!/constraint/i.test(error.message)) throw error;
      return "refused";
    }
  };
  fc.assert(
    fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
      for (const { sql } of [small, real])
        for (const name of TABLES) sql.exec(`delete from ${name}`);
      for (const run of steps) expect(outcome(small, run)).toEqual(outcome(real, run));
      for (const table of TABLES) expect(all(small, table)).toEqual(all(real, table));
    }),
    { numRuns: 60 },
  );
  expect([small.sql.isSmall, real.sql.isSmall]).toEqual([true, false]);
});

test.each([
  ["one row too many", (store) => useKeys(store, SMALL_STORE_LIMITS.rows)],
  ["a long text", (store) => useKey(store, "x".repeat(SMALL_STORE_LIMITS.textChars + 1))],
  ["a write of another form", ({ sql }) => sql.exec("insert into once_keys select 'k', 'd'")],
])("%s makes the real tables, and a rollback unmakes them", (_, outgrow) => {
  const store = newStore();
  useKey(store, "first");
  const before = all(store, "once_keys");
  const undone = () => {
    outgrow(store);
    expect(store.sql.isSmall).toBe(false);
    throw new Error("undo");
  };
  expect(() => store.sql.transaction(undone)).toThrow("undo");
  expect(store.tables().sort()).toEqual(["schema_version", "small_store"]);
  expect(all(store, "once_keys")).toEqual(before);

  outgrow(store);
  expect(store.tables()).toHaveLength(layout.length + 1);
  expect(all(store, "once_keys")).toContainEqual(before[0]);
});

test("a reader that is wrong about the form fails, and never finds a table empty", () => {
  const store = newStore();
  const behind = { sql: store.open() };
  expect(all(behind, "once_keys")).toEqual([]);
  useKeys(store, SMALL_STORE_LIMITS.rows + 1);
  expect(() => all(behind, "once_keys")).toThrow("no such table");
});

test.each([
  [3, true],
  [SMALL_STORE_LIMITS.rows + 1, false],
])("keeping %i rows of a grown store leaves it small: %s", (count, isSmall) => {
  const store = newStore();
  inserter(facts)(store, {
    ...FACT,
    id: 1,
    key: "x".repeat(100_000),
    generation: 1,
    replaced: false,
  });
  useKeys(store, count);
  const schema = () => store.sql.exec("select sql from sqlite_master order by name").toArray();
  const before = schema();
  store.sql.keepOnly(["once_keys"]);
  if (!isSmall) expect(schema()).toEqual(before);
  expect(store.open().isSmall).toBe(isSmall);
  expect([all(store, "facts").length, all(store, "once_keys").length]).toEqual([0, count]);
});

test("a later migration runs on a small store as on real tables, and leaves it small", () => {
  const store = newStore();
  useKey(store, "refund");
  const later = [
    ...migrations,
    [
      "alter table once_keys drop column decision_id",
      "alter table once_keys add times integer not null default 7",
      "create table notes (id integer primary key, note text)",
      "insert into notes select 1, once_key from once_keys",
    ],
  ];
  const sql = store.open({ migrations: later, layout: layoutAfter(later.flat()) });
  expect([sql.open(), sql.isSmall]).toEqual([true, true]);
  expect(all({ sql }, "once_keys")).toEqual([{ once_key: "refund", times: 7 }]);
  expect(all({ sql }, "notes")).toEqual([{ id: 1, note: "refund" }]);
  expect(() => store.open().open()).toThrow("deploy the newer version again");
});
