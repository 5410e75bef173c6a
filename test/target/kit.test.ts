import { Hono } from "hono";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Probe } from "#cli/commands/target/probe.ts";
import { durableObjectStore, fenced, fencedHandler } from "#target/index.ts";
import { cli } from "#test/support/cli.ts";
import { lacksPostgres } from "#test/support/needs.ts";
import { durableTarget, postgresTarget, serveFetch } from "#test/support/targets.ts";

const DAY_MS = 86_400_000;

const probeOf = ({ url }, effect = { amount: 5 }, operation = "refund") =>
  new Probe({ url, etagUrl: url, effect, operation, headers: {}, timeoutMs: 30_000 });

function keepsTheProfile(start, more) {
  let target;
  beforeAll(async () => {
    target = await start();
  });
  afterAll(() => target?.close());

  test("target verify finds no broken rule", async () => {
    const order = await target.newOrder();
    const { code, stdout } = await cli(["target", "verify", order.url, "--timeout", "30s"]);
    expect(stdout).toContain("No rule was seen broken");
    expect(code).toBe(0);
  });

  test("sixteen copies at once make one effect, and all get its result", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order);
    const trial = probe.trial('"41"');
    const answers = await Promise.all(Array.from({ length: 16 }, () => probe.send(trial)));
    expect(answers[0]).toMatchObject({ outcome: "committed", result: { refunded: 5 } });
    expect(answers).toEqual(Array(16).fill(answers[0]));
    expect(await order.effects()).toBe(1);
  });

  test("a refusal is for good, even if the ETag comes to match", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order);
    const trial = probe.trial('"42"');
    expect(await probe.send(trial)).toMatchObject({ reason: "token_moved" });
    await order.move();
    expect(await probe.send(trial)).toMatchObject({ reason: "token_moved" });
    expect(await order.effects()).toBe(0);
  });

  test.each(["throw", "huge"])("a write that fails (%s) leaves no trace", async (fail) => {
    const order = await target.newOrder();
    const probe = probeOf(order, { fail });
    const trial = probe.trial('"41"');
    expect(await probe.send(trial)).toMatchObject({ outcome: "indeterminate", status: 500 });
    expect([await order.effects(), await probe.etag()]).toEqual([0, '"41"']);
    expect(await probe.resolve(trial)).toMatchObject({ reason: "cancelled" });
  });

  test("a rejection undoes the write and is remembered", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order, { fail: "reject" });
    const trial = probe.trial('"41"');
    const rejected = { reason: "rejected", result: { code: "too_much" } };
    expect(await probe.send(trial)).toMatchObject(rejected);
    expect(await probe.resolve(trial)).toMatchObject(rejected);
    expect(await order.effects()).toBe(0);
  });

  test("a commit is still reported after its deadline", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order);
    const trial = probe.trial('"41"');
    const first = await probe.send(trial);
    await order.setClock(Date.now() + DAY_MS);
    expect(await probe.send(trial)).toEqual(first);
  });

  test("a store from a newer version is refused", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order);
    await probe.resolve(probe.trial('"41"'));
    await order.run("UPDATE stillholds_store SET version = 2");
    onTestFinished(() => order.run("UPDATE stillholds_store SET version = 1"));
    expect(await probe.send(probe.trial('"41"'))).toMatchObject({ status: 500 });
    expect(await order.effects()).toBe(0);
  });

  more(() => target);

  test("a commit that was dropped is never called cancelled, nor run again", async () => {
    const order = await target.newOrder();
    const probe = probeOf(order);
    const trial = probe.trial('"41"');
    await probe.send(trial);
    const tidy = async (days) => {
      await order.setClock(Date.now() + days * DAY_MS);
      for (let call = 0; call < 50; call++) await probe.resolve(trial);
    };
    await tidy(6);
    expect(await probe.resolve(trial)).toMatchObject({ outcome: "committed" });
    await tidy(8);
    await order.setClock(Date.now());
    await order.run("UPDATE orders SET version = 41");
    for (const finding of [await probe.resolve(trial), await probe.send(trial)]) {
      expect(finding).toMatchObject({ outcome: "indeterminate", status: 410 });
    }
    expect(await order.effects()).toBe(1);
  });
}

describe("in a Durable Object", () => {
  keepsTheProfile(durableTarget, (target) => {
    test("a write that returns a promise is rolled back", async () => {
      const order = await target().newOrder();
      const probe = probeOf(order, { fail: "promise" });
      expect(await probe.send(probe.trial('"41"'))).toMatchObject({ status: 500 });
      expect(await order.effects()).toBe(0);
    });
  });

  test("an async write is refused before it can run", () => {
    const options = { store: durableObjectStore({}), etag: () => '"1"', write: async () => {} };
    expect(() => fencedHandler(options)).toThrow("drop async");
  });
});

describe.skipIf(lacksPostgres())("on PostgreSQL", () => {
  keepsTheProfile(postgresTarget, (target) => {
    const someoneWaits = () =>
      vi.waitUntil(
        async () => {
          const { rowCount } = await target().pool.query(
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
          );
          return rowCount > 0;
        },
        { timeout: 60_000 },
      );
    const onceBeforeWrite = (hook) => {
      target().hooks.beforeWrite = (db) => {
        target().hooks.beforeWrite = async () => {};
        return hook(db);
      };
    };

    test("a resolve waits for a write that is under way", async () => {
      const order = await target().newOrder();
      const probe = probeOf(order);
      const trial = probe.trial('"41"');
      let resolving;
      onceBeforeWrite(() => {
        resolving = probe.resolve(trial);
        return someoneWaits();
      });
      const sent = await probe.send(trial);
      expect(sent.outcome).toBe("committed");
      expect(await resolving).toEqual(sent);
    });

    test.each([
      ["moves the record", "version + 1", undefined, "token_moved"],
      ["outlasts the deadline", "version", DAY_MS, "deadline_passed"],
    ])("another writer that holds the row and %s wins", async (_, version, aheadMs, reason) => {
      const order = await target().newOrder();
      const probe = probeOf(order);
      const writer = await target().pool.connect();
      await writer.query("BEGIN");
      await writer.query(`UPDATE orders SET version = ${version} WHERE id = $1`, [
        order.url.split("/").at(-1),
      ]);
      const other = aheadMs && (await target().newOrder());
      const sending = probe.send(probe.trial('"41"'));
      await someoneWaits();
      if (other) await other.setClock(Date.now() + aheadMs);
      await writer.query(aheadMs ? "ROLLBACK" : "COMMIT");
      writer.release();
      expect(await sending).toMatchObject({ reason });
      expect(await order.effects()).toBe(0);
    });

    test("a connection that drops mid-write stores nothing, and a resend commits", async () => {
      const order = await target().newOrder();
      const probe = probeOf(order);
      const trial = probe.trial('"41"');
      onceBeforeWrite((db) => db.query("SELECT pg_terminate_backend(pg_backend_pid())"));
      expect(await probe.send(trial)).toMatchObject({ status: 500 });
      expect(await probe.send(trial)).toMatchObject({ outcome: "committed" });
      expect(await order.effects()).toBe(1);
    });
  });
});

describe("the handler", () => {
  const store = {
    synchronous: true,
    settle: async (attempt) => attempt.refusal(attempt.etag()) ?? attempt.commit(attempt.write()),
  };
  const send = async (handle, { effect, operation } = {}) => {
    const server = await serveFetch(handle);
    onTestFinished(server.close);
    const probe = probeOf({ url: `${server.url}/` }, effect, operation);
    return probe.send(probe.trial('"41"'));
  };

  test("rejects another operation, and an effect that does not parse", async () => {
    const write = vi.fn();
    const parse = (effect) => effect.amount.toFixed();
    const handle = fencedHandler({ store, operation: "refund", parse, etag: () => '"41"', write });
    expect((await send(handle, { operation: "read" })).result).toEqual({ code: "wrong_operation" });
    expect((await send(handle, { effect: {} })).result).toEqual({ code: "invalid_effect" });
    expect(write).not.toHaveBeenCalled();
    await send(handle);
    expect(write.mock.calls[0][1].effect).toBe("5");
  });

  test("names an ETag without quotes, and takes no ETag as a record that moved", async () => {
    const app = (etag) =>
      new Hono()
        .onError((error, c) => c.text(error.message, 500))
        .post(fenced({ store, etag, write() {} }));
    expect(await send(app(() => "41").fetch)).toMatchObject({ status: 500 });
    expect(await send(app(() => undefined).fetch)).toMatchObject({ reason: "token_moved" });
  });

  test("works after other middleware has read the body", async () => {
    const reader = async (c, next) => (await c.req.json()) && next();
    const app = new Hono().post("/", reader, fenced({ store, etag: () => '"41"', write() {} }));
    expect(await send(app.fetch)).toMatchObject({ outcome: "committed" });
  });

  test.each([
    ["an ordinary body", { method: "POST", body: '{"amount":5}' }, 400],
    ["bytes that are not UTF-8", { method: "POST", body: new Uint8Array([255]) }, 400],
    ["endless nesting", { method: "POST", body: "[".repeat(90_000) + "]".repeat(90_000) }, 400],
    ["a huge body", { method: "POST", body: "x".repeat(400_000) }, 413],
    ["a DELETE", { method: "DELETE" }, 405],
  ])("refuses %s", async (_, init, status) => {
    const write = vi.fn();
    const handle = fencedHandler({ store, etag: () => '"41"', write });
    expect((await handle(new Request("http://target/", init))).status).toBe(status);
    expect(write).not.toHaveBeenCalled();
  });
});
