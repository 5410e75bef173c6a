// The graph for an ordinary API that the agent calls itself.
import { randomUUID } from "node:crypto";
import { Command, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import {
  createGuardedGraph,
  createGuardedSubgraph,
  GuardedEffectState,
} from "stillholds/langgraph";
import { expect, test, vi } from "vitest";
import { agentOf, outcomesIn } from "#test/support/agents.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const action = {
  effect: { cents: 80, note: "for-the-shop-only" },
  target: "payments",
  operation: "refund",
};
const promptOf = (state) => state.__interrupt__?.[0].value;

/** An order with its plan. Paying changes the order, as a real refund does. */
async function refund(common = {}, { nested = false } = {}) {
  const lineage = service.freshLineage();
  const order = { balance: 80, note: "" };
  const read = () => ({ value: { ...order } });
  const stillholds = await agentOf(service);
  const reads = stillholds.lineage(lineage.name).track();
  await reads.observe("order", read, { except: ["/note"] });
  const artifact = await reads.publish({ id: "plan", kind: "plan", payload: 0, effects: [action] });
  const pay = vi.fn(({ cents }) => {
    order.balance -= cents;
    return "re_1";
  });
  const checkpointer = new MemorySaver();
  function graph(more) {
    const options = {
      stillholds,
      effect: () => action,
      facts: () => ({ order: read }),
      run: pay,
      ...common,
      ...more,
    };
    if (!nested) return createGuardedGraph({ ...options, checkpointer });
    return new StateGraph(GuardedEffectState)
      .addNode("refund", createGuardedSubgraph(options))
      .addEdge(START, "refund")
      .compile({ checkpointer });
  }
  function thread() {
    const config = { configurable: { thread_id: randomUUID() } };
    const guardedRequest = { lineage: lineage.name, artifact, effectRef: "draft" };
    return {
      config,
      start: () => graph().invoke({ guardedRequest }, config),
      answer: (resume, more) => graph(more).invoke(new Command({ resume }), config),
      goOn: () => graph().invoke(null, config),
    };
  }
  const first = thread();
  return {
    lineage,
    order,
    pay,
    graph,
    checkpointer,
    thread,
    ...first,
    paused: await first.start(),
  };
}

test.each([false, true])(
  "a yes runs the effect once, across a harmless change (nested: %s)",
  async (nested) => {
    const { lineage, order, pay, paused, answer, checkpointer } = await refund({}, { nested });
    expect(promptOf(paused)).toMatchObject({ type: "stillholds.approval", effectRef: "draft" });
    expect(promptOf(await answer("true")).askAgain).toBe(true);
    order.note = "Ring twice";
    expect((await answer(true)).guardedResult).toMatchObject({ status: "done", value: "re_1" });
    expect(pay).toHaveBeenCalledExactlyOnceWith(
      action.effect,
      expect.objectContaining({ idempotencyKey: expect.any(String) }),
    );
    expect(await outcomesIn(lineage)).toEqual(["done"]);
    for await (const { checkpoint } of checkpointer.list({}))
      expect(JSON.stringify(checkpoint)).not.toContain(action.effect.note);
  },
);

test.each([
  ["a no", false, {}, "declined"],
  [
    "a change",
    true,
    { facts: () => ({ order: () => ({ value: { balance: 5 } }) }) },
    "facts_changed",
  ],
  [
    "another effect",
    true,
    { effect: () => ({ ...action, effect: { cents: 900 } }) },
    "facts_changed",
  ],
  ["another secret", true, { secret: "other" }, "checkpoint_invalid"],
])("%s runs nothing", async (_, resume, more, code) => {
  const { pay, answer } = await refund();
  expect((await answer(resume, more)).guardedResult).toMatchObject({ status: "stopped", code });
  expect(pay).not.toHaveBeenCalled();
});

test("it cannot be steered past its approval", async () => {
  const { graph, config, pay } = await refund();
  const { guardedResult } = await graph().invoke(new Command({ goto: "run" }), config);
  expect([guardedResult.cause, pay.mock.calls]).toEqual(["wrong_step", []]);
});

test.each([
  ["approve", { status: "done" }, 1],
  ["reject", { code: "declined" }, 0],
])(
  "it waits for a Stillholds approval, which no answer gives: %s",
  async (decide, result, calls) => {
    const { lineage, pay, paused, answer, goOn } = await refund({ approval: true });
    const { type, approvalId } = promptOf(paused);
    expect([type, promptOf(await answer(true)).approvalId]).toEqual([
      "stillholds.pending",
      approvalId,
    ]);
    await lineage.approvals[decide](approvalId);
    expect((await goOn()).guardedResult).toMatchObject(result);
    expect(pay).toHaveBeenCalledTimes(calls);
  },
);

test("a second thread on finished work is told so, and not to plan again", async () => {
  const { pay, answer, thread } = await refund();
  const early = thread();
  await early.start();
  const { decisionId } = (await answer(true)).guardedResult;
  for (const { guardedResult } of [await early.answer(true), await thread().start()])
    expect(guardedResult).toMatchObject({
      code: "already_used",
      usedBy: decisionId,
      outcome: "done",
    });
  expect(pay).toHaveBeenCalledOnce();
});

test("a call that paid and then threw is indeterminate, although it changed the order", async () => {
  const { pay, answer, goOn } = await refund();
  const run = (effect) => Promise.reject(new Error(`${pay(effect)} was lost`));
  await expect(answer(true, { run })).rejects.toThrow("was lost");
  expect((await goOn()).guardedResult).toMatchObject({
    code: "indeterminate",
    cause: "outcome_unknown",
  });
  expect(pay).toHaveBeenCalledOnce();
});

test("a worker that starts from before the call finds that it is done", async () => {
  const { pay, answer, graph, config } = await refund();
  const { decisionId } = (await answer(true)).guardedResult;
  let before;
  for await (const state of graph().getStateHistory(config))
    if (state.next[0] === "run") before = state.config;
  expect((await graph().invoke(null, before)).guardedResult).toMatchObject({
    status: "done",
    decisionId,
  });
  expect(pay).toHaveBeenCalledOnce();
});

test("an API that deduplicates is tried again under its key when the thread goes on", async () => {
  const { pay, answer, goOn } = await refund({ deduplicatesForMs: 600_000, retries: 0 });
  pay.mockRejectedValueOnce(new Error("503"));
  await expect(answer(true)).rejects.toThrow("503");
  expect((await goOn()).guardedResult.status).toBe("done");
  const [first, second] = pay.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey);
  expect(second).toBe(first);
});

test("in shadow mode the effect runs despite a change", async () => {
  const { order, answer } = await refund({ shadow: true });
  order.balance = 5;
  expect((await answer(true)).guardedResult).toMatchObject({
    status: "done",
    wouldStop: { code: "facts_changed" },
  });
});
