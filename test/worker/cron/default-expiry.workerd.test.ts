import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { CRON_LIMITS } from "#core/limits.ts";
import { newLineage, ok } from "#test/support/workerd/api.ts";
import { DAY, pass } from "#test/support/workerd/time.ts";
import { spreadDefaultExpiry } from "#worker/cron/default-expiry.ts";
import worker from "#worker/index.ts";

beforeEach(() => env.DB.exec("delete from directory; delete from default_expiry"));

function setDefault(ms) {
  env.STILLHOLDS_EXPIRE_AFTER_IDLE_MS = String(ms);
  onTestFinished(() => {
    env.STILLHOLDS_EXPIRE_AFTER_IDLE_MS = "0";
  });
}

/** A lineage that has been swept, and has no alarm left. */
async function idle(name, settings = undefined) {
  const lineage = newLineage(`${name}-${crypto.randomUUID()}`);
  await lineage.observe("order", "v1");
  if (settings) await ok(lineage.put("/settings", settings));
  await lineage.history();
  await pass(lineage, 2 * DAY);
  await runInDurableObject(lineage.stub(), (_, { storage }) => storage.deleteAlarm());
  await lineage.abort();
  return lineage;
}

/** One run of Cron's share. Resolves to the names that it told. */
async function told(bindings = {}) {
  const names = [];
  const reach = (_, name) => {
    names.push(name);
    return { call: async () => JSON.stringify({ ok: true, value: {} }) };
  };
  await spreadDefaultExpiry({ ...env, reach, ...bindings });
  return names.sort();
}

const list = (names) =>
  env.DB.prepare("insert into directory select 'lineage', value, 2, '{}' from json_each(?)")
    .bind(JSON.stringify(names))
    .run();

test("a new default reaches a lineage that nothing else would wake", async () => {
  const kept = await idle("kept", { expireAfterIdleMs: "never" });
  const old = await idle("old");
  await list(["gone"]);
  setDefault(DAY);
  await worker.scheduled({}, env);
  const alarmOf = ({ stub }) => runInDurableObject(stub(), (_, { storage }) => storage.getAlarm());
  expect(await alarmOf(kept)).toBeNull();
  expect(await alarmOf(old)).not.toBeNull();
  await pass(old, 1000);
  expect((await old.history()).at(-1)).toMatchObject({
    type: "lineage.deleted",
    data: { reason: "expired" },
  });
});

test("each lineage is told once, and again only of a shorter default", async () => {
  const { lineagesPerRun } = CRON_LIMITS;
  const names = Array.from({ length: lineagesPerRun + 1 }, (_, n) => `order-${1000 + n}`);
  const [first, rest] = [names.slice(0, lineagesPerRun), names.slice(lineagesPerRun)];
  await list(names);
  for (const [days, wanted] of [
    [0, []],
    [7, first],
    [30, rest],
    [30, []],
    [60, []],
    [30, first],
    [0, []],
    [90, first],
  ]) {
    setDefault(days * DAY);
    expect(await told(), `${days} days`).toEqual(wanted);
  }
});

test("one that still runs with the settings from before the deploy is told again", async () => {
  const { name } = await idle("behind");
  const deployed = { STILLHOLDS_EXPIRE_AFTER_IDLE_MS: String(DAY) };
  await expect(spreadDefaultExpiry({ ...env, ...deployed })).rejects.toThrow("another default");
  expect(await told(deployed)).toEqual([name]);
});
