import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { root, run } from "#test/support/cli.ts";
import { lacksPostgres } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";
import { freshDatabase } from "#test/support/postgres.ts";
import { sharedService } from "#test/support/service.ts";

const FEED = join(root, "examples/postgres-feed/feed.mjs");

describe.skipIf(lacksPostgres())("the feed from PostgreSQL", () => {
  const service = sharedService();

  /** A table with two rows that is followed, and an empty source. */
  async function shop() {
    const { url, drop } = await freshDatabase();
    const clients = [];
    onTestFinished(() => Promise.all(clients.map((client) => client.end())).then(drop));
    const connect = async () => {
      const client = new pg.Client(url);
      clients.push(client);
      await client.connect();
      return (statement) => client.query(statement);
    };
    const sql = await connect();
    await sql(readFileSync(FEED.replace(".mjs", ".sql"), "utf8"));
    await sql(`create table orders (id bigint primary key, total numeric, note text);
      insert into orders values (1, 10), (2, 20); select stillholds_follow('orders', 'id')`);
    const source = service.stillholds.source(`db-${randomUUID()}`);
    await source.put({ kind: "push" });
    const env = { ...service.env, DATABASE_URL: url };
    const fact = async (id) => (await source.read([`orders:${id}`]))[0];
    return {
      ...{ sql, connect, source, env, fact },
      async feed() {
        const { code, stderr } = await run(process.execPath, [FEED, source.name, "--once"], {
          env,
        });
        expect(code, stderr).toBe(0);
      },
      /** The total of each of these rows as the source has it, or else its fact's status. */
      totals: (...ids) =>
        Promise.all(ids.map(fact)).then((facts) =>
          facts.map(({ status, value }) => (status === "current" ? value.total : status)),
        ),
    };
  }

  test("a change stops a plan, and an update that changes nothing or is rolled back does not", async () => {
    const { sql, feed, source } = await shop();
    await feed();
    const lineage = service.freshLineage();
    const reads = lineage.track();
    await reads.source(source.name, "orders:1");
    await reads.source(source.name, "feed");
    const artifact = await reads.publish({ id: "refund", kind: "plan", payload: 10 });
    const gate = () => lineage.gate({ artifact, effect: 10, target: "shop", operation: "refund" });
    await sql("begin; delete from orders; rollback");
    await sql("update orders set total = total");
    await feed();
    expect((await gate()).allowed).toBe(true);
    expect((await source.read(["feed"]))[0].validUntil).toBeDefined();
    await sql("create temporary table stillholds_changes (key text, value jsonb)");
    await sql("update orders set total = 5 where id = 1");
    await feed();
    expect((await gate()).code).toBe("artifact_stale");
  });

  test("a change that commits after a later one was sent is not lost", async () => {
    const { sql, connect, feed, totals } = await shop();
    const slow = await connect();
    await slow("begin; update orders set total = 11 where id = 1");
    await sql("update orders set total = 22 where id = 2");
    await feed();
    expect(await totals(1, 2)).toEqual([10, 22]);
    await slow("commit");
    await feed();
    expect(await totals(1, 2)).toEqual([11, 22]);
  });

  test("a deletion, a new id and a truncation revoke, and a row can come back as it was", async () => {
    const { sql, feed, totals } = await shop();
    await feed();
    await sql("delete from orders where id = 1; update orders set id = 3 where id = 2");
    await feed();
    expect(await totals(1, 2, 3)).toEqual(["revoked", "revoked", 20]);
    await sql("truncate orders; insert into orders values (1, 10)");
    await feed();
    expect(await totals(1, 3)).toEqual([10, "revoked"]);
    expect((await sql("select from stillholds_changes")).rowCount).toBe(0);
  });

  test("long numbers keep their digits, and a row that is too large holds up no other", async () => {
    const { sql, feed, fact, totals } = await shop();
    await sql(`update orders set note = repeat('x', 300000) where id = 1;
      insert into orders values (9007199254740993, 0.10000000000000000001, 'say "12345678901234567"')`);
    await feed();
    expect(await totals(1, 2)).toEqual(["revoked", 20]);
    expect((await fact("9007199254740993")).value).toEqual({
      id: "9007199254740993",
      total: "0.10000000000000000001",
      note: 'say "12345678901234567"',
    });
    await expect(sql("select stillholds_follow('orders', 'note')")).rejects.toThrow(
      "unique and not null",
    );
  });

  test.each([
    ["update orders set total = 10 where id = 1", 10],
    ["delete from orders where id = 1", "revoked"],
  ])(
    "a feed that is killed loses nothing, and its last request cannot undo: %s",
    async (statement, total) => {
      const { sql, feed, totals, env, source } = await shop();
      await feed();
      await sql(
        "update orders set total = 11 where id = 1; update orders set total = 21 where id = 2",
      );
      // Passes reads on to the service, and keeps the first write back.
      const pass = ({ path, body, headers: { authorization } }) =>
        fetch(service.url + path, { method: "POST", headers: { authorization }, body });
      const writes = `${source.base}/observations`;
      const relay = await startOrigin({
        [writes]: () => undefined,
        "*": async (request) => ({ body: await (await pass(request)).text() }),
      });
      onTestFinished(relay.close);
      const STILLHOLDS_URL = relay.url;
      const child = spawn(process.execPath, [FEED, source.name], {
        env: { ...process.env, ...env, STILLHOLDS_URL },
      });
      onTestFinished(() => void child.kill("SIGKILL"));
      await expect.poll(() => relay.requestsTo(writes), { timeout: 60_000 }).not.toEqual([]);
      child.kill("SIGKILL");

      await sql(statement);
      await feed();
      expect((await pass(relay.requestsTo(writes)[0])).status).toBe(409);
      expect(await totals(1, 2)).toEqual([total, 21]);
    },
  );
});
