import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { Miniflare } from "miniflare";
import pg from "pg";
import { fenced, postgresStore, Rejection } from "#target/index.ts";
import { bundleWorker } from "./bundle-worker.ts";
import { startOrigin } from "./origin.ts";
import { freshDatabase } from "./postgres.ts";

/** Serves a `fetch` handler on loopback. */
export function serveFetch(handle) {
  return startOrigin({
    "*": async ({ method, path, headers, body }) => {
      const init = { method, headers, ...(body && { body }) };
      const response = await handle(new Request(`http://target${path}`, init));
      const text = await response.text();
      return { status: response.status, headers: Object.fromEntries(response.headers), body: text };
    },
  });
}

/** A new order at ETag "41", and the ways to look at it and change it behind the gate's back. */
function orderAt(base) {
  const url = `${base}/orders/${randomUUID()}`;
  const put = async (body) =>
    (await fetch(url, { method: "PUT", body: JSON.stringify(body) })).json();
  return {
    url,
    effects: async () => (await (await fetch(url)).json()).effects,
    move: () => put({}),
    setClock: (nowMs) => put({ nowMs }),
    run: (statement) => put({ statement }),
  };
}

/** The kit's plain handler in a real Durable Object. */
export async function durableTarget() {
  const runtime = new Miniflare({
    cf: false,
    compatibilityDate: "2026-04-26",
    modules: [await bundleWorker("test/fixtures/fencing/orders-worker.ts")],
    durableObjects: { ORDER: { className: "Order", useSQLite: true } },
  });
  const { origin } = await runtime.ready;
  return { newOrder: async () => orderAt(origin), close: () => runtime.dispose() };
}

/** The kit's Hono middleware on a real PostgreSQL server. */
export async function postgresTarget() {
  const database = await freshDatabase();
  const pool = new pg.Pool({ connectionString: database.url }).on("error", () => {});
  await pool.query(`CREATE TABLE orders (id text PRIMARY KEY, version int DEFAULT 41);
    CREATE TABLE refunds (order_id text, effect text)`);
  const clock = { nowMs: undefined };
  const hooks = { beforeWrite: async () => {} };
  const app = new Hono().onError((error, c) => c.text(error.message, 500));
  app.use(
    "/orders/:id",
    fenced({
      store: postgresStore(pool),
      now: () => clock.nowMs ?? Date.now(),
      async etag(db, { context }) {
        const { rows } = await db.query("SELECT version FROM orders WHERE id = $1 FOR UPDATE", [
          context.req.param("id"),
        ]);
        return rows[0] && `"${rows[0].version}"`;
      },
      async write(db, { effect, context }) {
        await hooks.beforeWrite(db);
        const id = context.req.param("id");
        await db.query("INSERT INTO refunds VALUES ($1, $2)", [id, JSON.stringify(effect)]);
        await db.query("UPDATE orders SET version = version + 1 WHERE id = $1", [id]);
        if (effect.fail === "throw") throw new Error("the write failed");
        if (effect.fail === "reject") throw new Rejection({ code: "too_much" });
        return effect.fail === "huge" ? "x".repeat(70_000) : { refunded: effect.amount };
      },
    }),
  );
  app.on(["GET", "PUT"], "/orders/:id", async (c) => {
    const id = c.req.param("id");
    await pool.query("INSERT INTO orders (id) VALUES ($1) ON CONFLICT DO NOTHING", [id]);
    if (c.req.method === "PUT") {
      const { nowMs, statement } = await c.req.json();
      if (nowMs !== undefined) clock.nowMs = nowMs;
      else if (statement) await pool.query(statement);
      else await pool.query("UPDATE orders SET version = version + 1 WHERE id = $1", [id]);
    }
    const { rows } = await pool.query(
      "SELECT version, (SELECT count(*)::int FROM refunds WHERE order_id = id) AS effects FROM orders WHERE id = $1",
      [id],
    );
    return c.json(rows[0], 200, { etag: `"${rows[0].version}"` });
  });
  const server = await serveFetch(app.fetch);
  return {
    pool,
    hooks,
    async newOrder() {
      clock.nowMs = undefined;
      const order = orderAt(server.url);
      await order.effects();
      return order;
    },
    async close() {
      await server.close();
      await pool.end();
      await database.drop();
    },
  };
}
