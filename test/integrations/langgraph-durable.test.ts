import { fileURLToPath } from "node:url";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { all, cutOff } from "#test/support/agents.ts";
import { run } from "#test/support/cli.ts";
import { lacksPostgres } from "#test/support/needs.ts";
import { freshDatabase } from "#test/support/postgres.ts";
import { holdAt, promptOf, RECOVER, refunds } from "./langgraph-support.ts";
import { effect } from "./langgraph-workflow.mjs";

const script = fileURLToPath(new URL("langgraph-process.mjs", import.meta.url));

describe.skipIf(lacksPostgres())("on LangGraph's PostgreSQL checkpointer", () => {
  let database;
  let pool;
  beforeAll(async () => {
    database = await freshDatabase();
    pool = new pg.Pool({ connectionString: database.url }).on("error", () => {});
    await new PostgresSaver(pool).setup();
  });
  afterAll(async () => {
    await pool?.end();
    await database?.drop();
  });
  const { refund } = refunds(() => new PostgresSaver(pool));

  /** One invocation in a process of its own. One that is to die must do so. */
  async function inProcess({ setup, config }, invocation) {
    const job = JSON.stringify({ setup, config, postgres: database.url, ...invocation });
    const { code, stdout, stderr } = await run(process.execPath, [script, job]);
    expect({ code, stderr }).toEqual({ code: invocation.dies ? null : 0, stderr: "" });
    return invocation.dies ? undefined : JSON.parse(stdout);
  }

  test("a process is killed at each step in turn: one lease, one effect, one receipt", async () => {
    const thread = await refund();
    await inProcess(thread, { input: thread.input, dies: "after 1" });
    expect(promptOf(await inProcess(thread, {})).type).toBe("stillholds.approval");
    await inProcess(thread, { resume: true, dies: "after 1" });
    await inProcess(thread, { resume: true, dies: "after reread" });
    for (const dies of ["after leases", "before prepare", "after result"]) {
      expect(await thread.order.effects()).toBe(0);
      await inProcess(thread, { dies });
    }
    const done = await inProcess(thread, {});
    await thread.expectOneCommit(done);
    expect(done.steps).not.toContain("send");
    expect(await all(thread.lineage.leases.list())).toHaveLength(1);
  });

  test.each([
    ["after prepare", "graph", "sync"],
    ["after send", "graph", "exit"],
    ["after send", "subgraph", "sync"],
  ])("killed %s as a %s (durability %s), it asks before recovering", async (dies, shape, mode) => {
    const thread = await refund({ shape });
    thread.config.durability = mode;
    await thread.start();
    await inProcess(thread, { resume: true, dies });
    // With `exit`, the answer died with the process, and is given again.
    const woken = await inProcess(thread, mode === "exit" ? { resume: true } : {});
    expect(promptOf(woken)?.type).toBe("stillholds.recovery");
    expect(woken.steps).not.toContain("send");
    await thread.expectOneCommit(await thread.answer(RECOVER, { resend: true }));
  });

  test("the policy changes during the pause: no effect", async () => {
    const thread = await refund({ shape: "subgraph" });
    await thread.start();
    await thread.lineage.facts.set("policy", { version: "v13", value: 1 });
    const done = await inProcess(thread, { resume: true });
    await thread.expectStop(done, "facts_changed", "artifact_stale");
    expect(done.fencedResult.changed).toEqual([{ key: "policy" }]);
  });

  test("two workers resume one thread: one effect", async () => {
    const thread = await refund();
    await thread.start();
    const holds = [holdAt("prepare"), holdAt("prepare")];
    const workers = holds.map(({ options }) => thread.answer(true, options));
    await Promise.all(holds.map(({ reached }) => reached));
    for (const { release } of holds) release();
    await thread.expectOneCommit(...(await Promise.all(workers)));
    expect(await all(thread.lineage.leases.list())).toHaveLength(1);
  });

  test.each([
    ["as it was", () => {}],
    ["stale by then", ({ lineage }) => lineage.facts.set("order", { version: "next", value: 0 })],
  ])("another worker's commit beats a late no, with the plan %s", async (_, afterCommit) => {
    const thread = await refund();
    await thread.start();
    const late = holdAt("1");
    const declining = thread.answer(false, late.options);
    await late.reached;
    const committed = await thread.answer(true);
    await afterCommit(thread);
    late.release();
    await thread.expectOneCommit(committed, await declining);
  });

  test.each([
    ["fencedRequest", "draft-1", "draft-2", "seal_mismatch"],
    ["fencedProgress", '"next":"approve"', '"next":"execute"', "seal_mismatch"],
    ["fencedProgress", '"effectDigest":"sha256:', '"effectDigest":"sha256:0', "seal_mismatch"],
    ["fencedProgress", '"seal"', '"approved":true,"seal"', "malformed"],
  ])("tampered %s (%s) stops before any prompt", async (channel, from, to, cause) => {
    const thread = await refund();
    await thread.start();
    await pool.query(
      `UPDATE checkpoint_blobs SET blob = convert_to(replace(convert_from(blob, 'UTF8'), $3, $4), 'UTF8')
       WHERE thread_id = $1 AND channel = $2`,
      [thread.config.configurable.thread_id, channel, from, to],
    );
    await thread.expectStop(await thread.goOn(), "checkpoint_invalid", cause);
  });

  test("the stored bytes hold no effect and no token, on any path", async () => {
    const [recovered, changed] = [await refund({ shape: "subgraph" }), await refund()];
    await recovered.start();
    const around = (step, work) => (step === "send" ? work().then(cutOff) : work());
    await recovered.answer(true, { around });
    await recovered.expectOneCommit(await recovered.answer(RECOVER));
    await changed.start();
    // The fact's version is the token here, and the service's account of the change quotes it.
    await changed.lineage.facts.set("order", { version: '"42"', value: 0 });
    await changed.expectStop(await changed.answer(true), "facts_changed", "artifact_stale");

    const { rows } = await pool.query(`
      SELECT encode(blob, 'escape') AS text FROM checkpoint_blobs
      UNION ALL SELECT encode(blob, 'escape') FROM checkpoint_writes
      UNION ALL SELECT checkpoint::text || metadata::text FROM checkpoints`);
    const stored = rows.map(({ text }) => text).join("\n");
    expect(stored).toContain("draft-1");
    expect(stored).toContain("stillholds.recovery");
    expect(stored.includes(effect.note)).toBe(false);
    expect(stored.match(/"4[12]\\+"/g)).toBeNull();
  });
});
