// History in D1, by counting: the bytes of a decision and of an order, the rows that a page of denials reads, and how
// much fits as databases are added.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Stillholds } from "../dist/index.js";
import { drained, planOnFacts, startStillholds } from "./support/services.mjs";

const TARGET_BYTES = 600;
const PAGE = 100;
const TARGET_ROWS = 3 * PAGE;
const ACTION = { effect: { order: 42, cents: 1200 }, target: "shop", operation: "refund" };

const verdict = (met) => (met ? "met" : "MISSED");
const sizeOf = async (d1) => (await d1.prepare("select 1").run()).meta.size_after;
const takeReads = (service) => service.json("PATCH", "/");

async function using(options, work) {
  const service = await startStillholds({ entry: "reading-worker.js", ...options });
  try {
    return await work(service);
  } finally {
    await service.stop();
  }
}

/** Waits for the alarm to ship, since asking for history would read rows of its own. */
async function shipped(lineage) {
  do await sleep(700);
  while ((await lineage.status()).history.pending > 0);
}

async function addEvents(lineage, count) {
  for (let done = 0; done < count; done += 1000) {
    const observations = Array.from({ length: Math.min(1000, count - done) }, () => ({
      key: randomUUID(),
      version: "v1",
      value: 1,
    }));
    await lineage.batch({ observations });
    await drained(lineage);
  }
}

async function decisionBytes(service) {
  const decisions = 500;
  const named = () => ({ onceKey: randomUUID(), reference: randomUUID() });
  const cases = [
    ["A one-call gate", () => ({}), TARGET_BYTES],
    ["With a onceKey and a reference", named],
  ];
  const agent = new Stillholds({ url: service.url, key: service.key });
  for (const [name, more, target] of cases) {
    const lineage = service.admin.lineage(`order-${randomUUID().slice(0, 8)}`);
    const artifact = await planOnFacts(lineage, 3);
    await drained(lineage);
    const before = await sizeOf(service.d1);
    await takeReads(service);
    for (let count = 0; count < decisions; count++)
      await agent.lineage(lineage.name).gate({ artifact, ...ACTION, ...more() });
    await shipped(lineage);
    const read = await takeReads(service);
    const bytes = Math.round(((await sizeOf(service.d1)) - before) / decisions);
    const against = target ? ` (at most ${target}: ${verdict(bytes <= target)})` : "";
    console.log(
      `${name}: ${bytes} bytes of D1${against}. ` +
        `Rows read: ${(read.object / decisions).toFixed(1)} in the object, ${(read.d1 / decisions).toFixed(1)} in D1.`,
    );
  }
}

async function deniedPages(service) {
  const lineage = service.admin.lineage("denied");
  const artifact = await planOnFacts(lineage, 3);
  const deny = async (count) => {
    for (let done = 0; done < count; done++)
      await lineage.gate({ artifact, ...ACTION, onceKey: "once" });
    await drained(lineage);
  };
  async function report(name) {
    await takeReads(service);
    const { decisions } = await service.admin.operations.decisions(lineage.name, {
      verdict: "denied",
      limit: PAGE,
    });
    const { d1 } = await takeReads(service);
    if (d1 === 0) throw new Error("Nothing was counted.");
    console.log(
      `${name}: a page of ${decisions.length} read ${d1} rows of D1 (at most ${TARGET_ROWS}: ${verdict(d1 <= TARGET_ROWS)}).`,
    );
  }
  // The history is there before its index, as in a deployment that is upgraded.
  const index = await service.d1
    .prepare("select sql from sqlite_master where name = 'events_denied'")
    .first("sql");
  await service.d1.prepare("drop index events_denied").run();
  await deny(1 + 5);
  await addEvents(lineage, 20_000);
  await service.d1.prepare(index).run();
  await report("5 denials behind 20,000 events");
  await deny(300);
  await report("305 denials");
}

/** The first database is made too full for new lineages, so that it grows only by what it keeps of each. */
async function orderBytes(service) {
  const orders = 200;
  const { admin, databases } = service;
  await service.d1.exec("create table ballast (bytes)");
  for (let megabyte = 0; megabyte < 5; megabyte++)
    await service.d1.exec("insert into ballast values (zeroblob(1000000))");
  await admin.source("policy").put({ kind: "push" });
  await admin.source("policy").observe({ key: "refunds", version: "v1", value: 1 });
  const before = await Promise.all(databases.map(sizeOf));
  await takeReads(service);
  let order;
  for (let count = 0; count < orders; count++) {
    order = admin.lineage(`order-${randomUUID().slice(0, 8)}`);
    await order.facts.observe({ key: "order", version: "v1", value: count });
    const dependencies = [
      { key: "order", generation: 1 },
      { source: "policy", key: "refunds", generation: 1 },
    ];
    const artifact = await order.artifacts.publish({
      id: "refund",
      kind: "plan",
      payload: count,
      dependencies,
    });
    const { leaseId } = await order.gate({
      artifact,
      ...ACTION,
      onceKey: "refund",
      reference: order.name,
    });
    await order.leases.report(leaseId, "done");
  }
  await shipped(order);
  const { d1 } = await takeReads(service);
  const after = await Promise.all(databases.map(sizeOf));
  const [listed, history] = after.map((size, index) => Math.round((size - before[index]) / orders));
  console.log(
    `An order: ${history} bytes of history, ${listed} in the first database, and ${(d1 / orders).toFixed(1)} rows of D1 read.`,
  );
}

/** How many events fit before the doctor asks for another database. */
async function capacity({ admin }) {
  const batch = 100;
  for (let events = 0; ; events += batch) {
    const { databases } = await admin.transport.get("/v1/status");
    if (!databases.some(({ hasRoom }) => hasRoom)) return events;
    await addEvents(admin.lineage(`order-${events}`), batch);
  }
}

await using({}, async (service) => {
  await decisionBytes(service);
  await deniedPages(service);
});
await using({ databases: 2, settings: { STILLHOLDS_D1_LIMIT_MB: "10" } }, orderBytes);
let inOne;
for (const databases of [1, 2, 4]) {
  const events = await using({ databases, settings: { STILLHOLDS_D1_LIMIT_MB: "2" } }, capacity);
  inOne ??= events;
  console.log(
    `${databases} × 2 MB: ${events} events until another is needed, ${(events / inOne).toFixed(1)} times as many.`,
  );
}
