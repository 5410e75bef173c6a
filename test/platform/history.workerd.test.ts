import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { LIMITS } from "#core/limits.ts";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";

const inD1 = async (lineage) =>
  (
    await env.DB.prepare("select count(*) as n from events where stream = ?")
      .bind(`lineage/${lineage.name}`)
      .first()
  ).n;
const onD1 = (lineage, text, ...values) =>
  env.DB.prepare(text)
    .bind(`lineage/${lineage.name}`, ...values)
    .run();
const integrity = (lineage) => ok(lineage.post("/integrity"));

test("the alarm moves events to D1 by itself, and the object drops them", async () => {
  const { lineage } = await withPlan();
  await expect.poll(() => inD1(lineage)).toBe(2);
  await expect.poll(() => lineage.sql("select seq from outbox")).toEqual([]);
});

test("history is paged from 1, and its chain verifies", async () => {
  const lineage = newLineage();
  const observations = Array.from({ length: 700 }, (_, index) => ({
    key: `"ü\\😀 ${index}`,
    version: "1",
    value: index,
  }));
  await ok(lineage.post("/batch", { observations }));
  const page = await ok(lineage.get("/history?after=0&limit=2"));
  expect([page.events.map((event) => event.seq), page.next]).toEqual([[1, 2], 2]);
  expect(await ok(lineage.get("/history?after=700"))).toEqual({ events: [], next: null });
  const events = await lineage.history();
  expect(events.map((event) => event.data.key)).toEqual(observations.map(({ key }) => key));
  expect(verifyChain(events)).toMatchObject({ ok: true, head: { seq: 700 } });
  expect(verifyChain(events.toSpliced(5, 1))).toMatchObject({ ok: false, seq: 6 });
  expect(
    verifyChain(events.with(9, { ...events[9], at: "2020-01-01T00:00:00.000Z" })),
  ).toMatchObject({ ok: false, seq: 10 });
});

test("the largest possible event reaches D1", async () => {
  const lineage = newLineage();
  const keys = Array.from({ length: LIMITS.dependencies }, (_, index) =>
    String(index).padEnd(330, "€"),
  );
  for (const half of [keys.slice(0, 500), keys.slice(500)]) {
    await ok(
      lineage.post("/batch", {
        observations: half.map((key) => ({
          key,
          version: "€".repeat(LIMITS.versionChars),
          value: 1,
        })),
      }),
    );
  }
  await lineage.publish(
    "wide",
    keys.map((key) => ({ key, generation: 1 })),
  );
  expect((await lineage.history()).at(-1).data.dependencies).toHaveLength(LIMITS.dependencies);
});

describe("with D1 failing", () => {
  test("gates go on, and history is whole and in order afterwards", async () => {
    const { lineage, plan } = await withPlan();
    const key = await newKey(["gate"]);
    const decisions = [(await ok(lineage.gateOnce(plan, {}, { key }))).decisionId];
    await lineage.history();
    const mend = await breakD1("events", "keys");
    for (let round = 0; round < 6; round++) {
      if (round === 3) await lineage.observe("policy", "v2");
      const { body } = await lineage.gateOnce(plan, {}, { key });
      expect(body.allowed).toBe(round < 3);
      decisions.push(body.decisionId);
      advanceClock(25_000);
      await runDurableObjectAlarm(lineage.stub());
      if (round % 2) await lineage.abort();
    }
    expect((await lineage.get("/history")).status).toBe(503);
    expect((await ok(lineage.get(""))).lineage.history).toMatchObject({ seq: 10, pending: 7 });

    await mend();
    const events = await lineage.history();
    expect(verifyChain(events)).toMatchObject({ ok: true, head: { seq: 10 } });
    expect(events.flatMap((event) => event.data.decisionId ?? [])).toEqual(decisions);
  });

  test("a batch that landed without its answer is not written twice", async () => {
    const { lineage } = await withPlan();
    await lineage.history();
    const mend = await breakD1("events");
    await lineage.observe("policy", "v2");
    const [[waiting], [shipped]] = [
      await lineage.sql("select * from outbox"),
      await lineage.sql("select * from stream"),
    ];
    await mend();
    await lineage.history();
    await lineage.sql(
      "insert into outbox (id,seq,type,at,subject,reference,hash,body) values (?,?,?,?,?,?,?,?) ",
      ...Object.values(waiting),
    );
    await lineage.sql(
      "update stream set shipped_seq = ?, shipped_hash = ?",
      shipped.shipped_seq,
      shipped.shipped_hash,
    );
    await lineage.abort();
    await lineage.observe("policy", "v3");
    expect((await lineage.history()).map((event) => event.type)).toEqual([
      "fact.created",
      "artifact.published",
      "fact.changed",
      "fact.changed",
    ]);
  });

  test("past the outbox's limit new work is refused, and invalidations are still taken", async () => {
    const { lineage, plan } = await withPlan();
    const lease = await lineage.lease(plan);
    await lineage.history();
    const limit = vi.spyOn(LIMITS, "outboxEvents", "get").mockReturnValue(2);
    onTestFinished(() => limit.mockRestore());
    const mend = await breakD1("events");
    for (let count = 0; count < 2; count++) await ok(lineage.gateOnce(plan));
    expect(await verdict(lineage.gateOnce(plan))).toBe("history_backlog");
    expect(await verdict(lineage.post("/artifacts", lineage.draft("more")))).toBe(
      "history_backlog",
    );
    expect(
      await verdict(lineage.post("/observations", { key: "new", version: "1", value: 1 })),
    ).toBe("history_backlog");
    expect((await lineage.observe("policy", "v2")).staleCount).toBe(1);
    expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
    await mend();
    await lineage.history();
    expect((await lineage.publish("more")).status).toBe("fresh");
  });
});

test("an object that finds another event at its place in D1 faults, and neither side loses an event", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.history();
  const [backup] = await lineage.sql("select * from stream");
  await ok(lineage.gateOnce(plan, { reference: "before the restore" }));
  await lineage.history();
  await lineage.sql(
    "update stream set shipped_seq = ?, shipped_hash = ?",
    backup.shipped_seq,
    backup.shipped_hash,
  );
  await lineage.abort();
  await lineage.observe("later", "v1");

  const events = await lineage.history();
  expect(events.slice(2, 5).map((event) => event.type)).toEqual([
    "gate.allowed",
    "fact.created",
    "history.diverged",
  ]);
  expect(verifyChain(events).ok).toBe(true);
  expect(await verdict(lineage.gateOnce(plan))).toBe("lineage_faulted");
  await expect.poll(async () => (await lineage.post("/recover")).status).toBe(200);
  expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
  await lineage.observe("policy", "v1");
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
});

describe("the integrity check faults a lineage", () => {
  test.each([
    [
      "whose stale mark is missing",
      "statuses",
      (lineage) => lineage.sql("update facts set generation = 2"),
    ],
    [
      "with a mark that has no grounds",
      "statuses",
      (lineage) => lineage.sql("update revisions set cause = 99"),
    ],
    [
      "whose event was altered",
      "history",
      (lineage) =>
        onD1(
          lineage,
          "update events set body = replace(body, 'v1', 'v9') where stream = ? and seq = 1",
        ),
    ],
    [
      "whose event is no longer JSON",
      "history",
      (lineage) => onD1(lineage, "update events set body = '{' where stream = ? and seq = 2"),
    ],
    [
      "whose event was removed",
      "history",
      (lineage) => onD1(lineage, "delete from events where stream = ? and seq = 2"),
    ],
  ])("%s", async (_, check, damage) => {
    const { lineage, plan } = await withPlan();
    await lineage.observe("other", "v1");
    expect(await integrity(lineage)).toEqual({
      ok: true,
      problems: [],
      faulted: false,
      next: null,
    });
    await damage(lineage);
    expect(await integrity(lineage)).toMatchObject({
      ok: false,
      faulted: true,
      problems: [{ check }],
    });
    expect(await verdict(lineage.gateOnce(plan))).toBe("lineage_faulted");

    await ok(lineage.post("/recover"));
    expect(await verdict(lineage.gateOnce(plan))).toBe(
      check === "statuses" ? "artifact_stale" : "allowed",
    );
    const after = check === "history" ? { revision: 0, seq: 3 } : undefined;
    expect((await ok(lineage.post("/integrity", { after }))).ok).toBe(true);
  });

  test("that fails SQLite's own check, which recovery cannot mend", async () => {
    const { lineage } = await withPlan();
    await runInDurableObject(lineage.stub(), (_, { storage: { sql } }) => {
      sql.exec("create table checked (n integer check (n > 0))");
      sql.exec("pragma ignore_check_constraints = on");
      sql.exec("insert into checked values (0)");
      sql.exec("pragma ignore_check_constraints = off");
    });
    expect(await integrity(lineage)).toMatchObject({
      faulted: true,
      problems: [{ check: "sqlite" }],
    });
    expect(await verdict(lineage.post("/recover"))).toBe("store_damaged");
  });
});

test("the directory lists lineages with faults first, within the key's prefixes", async () => {
  const lineages = ["dir-a", "dir-b", "dir-c", "dirt"].map(newLineage);
  for (const lineage of lineages) await lineage.observe("policy", "v1");
  await lineages[2].publish("plan", ["policy"]);
  await lineages[2].sql("update facts set generation = 2");
  await integrity(lineages[2]);
  for (const lineage of lineages) await lineage.history();
  const key = await newKey(["read"], { prefixes: ["dir-"] });
  const list = (query) => ok(api("GET", `/v1/lineages?${query}`, undefined, { key }));
  const first = await list("limit=2");
  const rest = await list(`after=${encodeURIComponent(first.next)}`);
  expect([...first.lineages, ...rest.lineages].map(({ name, faulted }) => [name, faulted])).toEqual(
    [
      ["dir-c", true],
      ["dir-a", false],
      ["dir-b", false],
    ],
  );
  expect((await list("search=R-B")).lineages).toMatchObject([{ name: "dir-b" }]);
  expect((await list("search=%25")).lineages).toEqual([]);
});

test("a store written by a newer version is refused, untouched", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.history();
  await lineage.sql("insert into schema_version values (999)");
  await lineage.abort();
  const dump = () =>
    Promise.all(
      ["facts", "leases", "outbox", "schema_version"].map((table) =>
        lineage.sql(`select * from ${table}`),
      ),
    );
  const before = await dump();
  expect(await verdict(lineage.gateOnce(plan))).toBe("store_too_new");
  expect(await verdict(lineage.post("/observations", { key: "k", version: "1", value: 1 }))).toBe(
    "store_too_new",
  );
  await runInDurableObject(lineage.stub(), (object) => object.alarm());
  expect(await dump()).toEqual(before);
});
