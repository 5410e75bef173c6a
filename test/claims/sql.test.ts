import pg from "pg";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { lacksPostgres } from "#test/support/needs.ts";
import { freshDatabase } from "#test/support/postgres.ts";
import { repository } from "#test/support/repository.ts";

describe.skipIf(lacksPostgres())("sql_result", () => {
  const on = { allowSql: true };
  const sql = (query, rest) => ({ type: "sql_result", query, connection: "shop", ...rest });
  let database;
  let client;

  beforeAll(async () => {
    database = await freshDatabase();
    client = new pg.Client(database.url);
    await client.connect();
    await client.query(`CREATE TABLE plans (name text, cents bigint); CREATE SEQUENCE tickets;
      INSERT INTO plans VALUES ('free', 0), ('pro', 9007199254740992)`);
    vi.stubEnv("STILLHOLDS_SQL_URL_SHOP", database.url);
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await client.end();
    await database.drop();
  });

  test("it follows the rows, in any order and to the last digit", async () => {
    const repo = repository({ a: "" });
    await expect(repo.add(sql("SELECT 1"))).rejects.toThrow("--allow-sql");
    await repo.add(sql("SELECT * FROM plans;"), {}, on);
    expect(JSON.stringify(await repo.cli(["export"]))).not.toContain("postgres://");
    await client.query("UPDATE plans SET cents = 0 WHERE name = 'free'");
    expect(await repo.state(on)).toBe("valid");
    expect([await repo.state(), await repo.state({ ...on, offline: true })]).toEqual([
      "suspect",
      "suspect",
    ]);
    await client.query("UPDATE plans SET cents = cents + 1 WHERE name = 'pro'");
    expect(await repo.state(on)).toBe("stale");
    await client.query("ALTER TABLE plans RENAME TO tiers");
    expect(await repo.state(on)).toBe("suspect");
    await client.query("ALTER TABLE tiers RENAME TO plans");
  });

  test.each([
    ["DELETE FROM plans", "syntax error"],
    ["SELECT 1; COMMIT; DELETE FROM plans", "multiple commands"],
    ["WITH gone AS (DELETE FROM plans RETURNING 1) SELECT * FROM gone", "data-modifying"],
    ["SELECT nextval('tickets')", "read-only"],
    ["SELECT generate_series(1, 20000)", "more than 10000 rows"],
  ])("%s is refused", async (query, why) => {
    await expect(repository({ a: "" }).add(sql(query), {}, on)).rejects.toThrow(why);
    expect((await client.query("SELECT * FROM plans")).rowCount).toBe(2);
  });

  test("a slow query is given up", async () => {
    const slow = sql("SELECT pg_sleep(60)", { timeoutMs: 200 });
    await expect(repository({ a: "" }).add(slow, {}, on)).rejects.toThrow(/timeout/i);
  });
});
