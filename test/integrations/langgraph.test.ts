import { setTimeout as sleep } from "node:timers/promises";
import { Command, MemorySaver } from "@langchain/langgraph";
import { describe, expect, test } from "vitest";
import { Stillholds } from "#client/index.ts";
import { all, cutOff, runExample } from "#test/support/agents.ts";
import { holdAt, promptOf, RECOVER, refunds } from "./langgraph-support.ts";
import { effect } from "./langgraph-workflow.mjs";

const saver = new MemorySaver();
const { service, refund } = refunds(() => saver);

async function paused(options, graphOptions) {
  const run = await refund(options);
  return { ...run, first: await run.start(graphOptions) };
}

/** Notes each step, and loses the answer to one, or the request itself. */
function losing(lost, { arrives = true } = {}) {
  const steps = [];
  async function around(step, work) {
    steps.push(step);
    if (step !== lost) return work();
    if (arrives) await work();
    return cutOff();
  }
  return { options: { around }, steps };
}

const doing = (at, action) => ({
  around: async (step, work) => {
    if (step === at) await action();
    return work();
  },
});

describe.each(["graph", "subgraph"])("as a %s", (shape) => {
  test("a yes leads to a re-read, one lease, one send and a receipt", async () => {
    const { first, answer, expectOneCommit, lineage } = await paused({ shape });
    expect(promptOf(first)).toMatchObject({ type: "stillholds.approval", effectRef: "draft-1" });
    const { options, steps } = losing();
    const done = await answer(true, options);
    await expectOneCommit(done);
    expect(steps.join()).toMatch(/reread,leases,.*reread,prepare,send,result$/);
    expect(await all(lineage.leases.list())).toMatchObject([{ assurance: "fenced" }]);
    expect(done.after).toBe(shape === "subgraph" ? "committed" : undefined);
  });

  test("only a boolean is an answer", async () => {
    const { answer, expectStop } = await paused({ shape });
    for (const not of ["true", "false", 1, { approved: true }, [true]]) {
      expect(promptOf(await answer(not))).toMatchObject({ askAgain: true });
    }
    await expectStop(await answer(false), "declined", "approval_declined");
  });

  test("a lost answer waits at a recovery interrupt, and nothing is sent again", async () => {
    const { answer, goOn, expectOneCommit } = await paused({ shape });
    const recovery = { type: "stillholds.recovery", attemptId: expect.any(String) };
    expect(promptOf(await answer(true, losing("send").options))).toMatchObject(recovery);
    const { options, steps } = losing();
    expect(promptOf(await goOn(options))).toMatchObject(recovery);
    for (const not of [true, { recover: "true" }]) {
      expect(promptOf(await answer(not, options))).toMatchObject({ ...recovery, askAgain: true });
    }
    expect(steps).not.toContain("resolve");
    await expectOneCommit(await answer(RECOVER, options));
    expect(steps).not.toContain("send");
  });
});

test("the service can run the adapter", async () => {
  const { answer, expectOneCommit } = await paused({ runsIn: "service" });
  await expectOneCommit(await answer(true));
});

test("a commit that the token did not fully protect has no receipt", async () => {
  const { answer } = await paused({ protects: [{ key: "order" }] });
  expect((await answer(true)).fencedResult).toMatchObject({
    status: "committed",
    noReceipt: "partial_coverage",
  });
});

describe("a run stops, with no effect, when", () => {
  const changePolicy = ({ lineage }) => lineage.facts.set("policy", { version: "v13", value: 1 });
  const otherEffect = ({ order }) => ({
    effect: () => ({ effect: { ...effect, amount: 2500 }, target: order.url, operation: "refund" }),
  });
  const reading = (more) => ({ reread: () => ({ token: '"41"', ...more }) });
  const revoke = async ({ lineage }) =>
    lineage.leases.revoke((await all(lineage.leases.list()))[0]);
  const now = (change) => async (run) => void (await change(run));

  test.each([
    ["the policy changes in the pause", "facts_changed", "artifact_stale", now(changePolicy)],
    ["the order moves in the pause", "facts_changed", "token_moved", now((r) => r.order.move())],
    ["the lookup gives another effect", "facts_changed", "effect_changed", otherEffect],
    [
      "the lookup gives another token",
      "facts_changed",
      "precondition_changed",
      ({ setup }) => ({ precondition: () => ({ adapter: setup.adapter, token: '"42"' }) }),
    ],
    [
      "only the re-read sees a change",
      "facts_changed",
      "lease_stale",
      () => reading({ reads: [{ key: "policy", version: "v13" }] }),
    ],
    [
      "the policy changes under the lease",
      "facts_changed",
      "lease_stale",
      (run) => doing("prepare", () => changePolicy(run)),
    ],
    [
      "the order moves as the effect travels",
      "facts_changed",
      "token_moved",
      ({ order }) => doing("send", order.move),
    ],
    [
      "a fact cannot be checked",
      "unverified",
      "dependency_unverified",
      now(({ lineage }) => lineage.facts.suspect("policy")),
    ],
    [
      "the read is an old one",
      "unverified",
      "evidence_invalid",
      () => reading({ observedAt: "2020-01-01T00:00:00Z" }),
    ],
    [
      "the plan is retired",
      "refused",
      "artifact_retired",
      now(({ lineage, artifact }) => lineage.artifacts.retire(artifact)),
    ],
    ["the lease is revoked", "refused", "lease_revoked", (r) => doing("prepare", () => revoke(r))],
  ])("%s: %s, %s", async (_, code, cause, meanwhile) => {
    const run = await paused();
    await run.expectStop(await run.answer(true, await meanwhile(run)), code, cause);
    expect((await all(run.lineage.leases.list())).map(({ state }) => state)).not.toContain("open");
  });

  test.each([
    ["effect_not_authorized", { effects: [{ effect: 1, target: "t", operation: "o" }] }],
    ["completeness_insufficient", { completeness: "declared" }],
  ])("it could never run, and nobody is asked: %s", async (cause, plan) => {
    const { first, expectStop } = await paused({ plan });
    await expectStop(first, "refused", cause);
  });
});

describe("recovery", () => {
  const neverArrives = () => losing("send", { arrives: false }).options;

  test("cancels an effect that never arrived", async () => {
    const { answer, expectStop } = await paused();
    await answer(true, neverArrives());
    await expectStop(await answer(RECOVER), "unverified", "cancelled");
  });

  test("sends it again only with resend and a yes", async () => {
    const { answer, order, expectOneCommit } = await paused();
    await answer(true, { ...neverArrives(), resend: true });
    expect(await order.effects()).toBe(0);
    await expectOneCommit(await answer(RECOVER, { resend: true }));
  });

  test("asks again while the target is silent, and a no leaves the doubt on record", async () => {
    const { answer, expectStop } = await paused();
    await answer(true, neverArrives());
    const again = await answer(RECOVER, losing("resolve", { arrives: false }).options);
    expect(promptOf(again).type).toBe("stillholds.recovery");
    await expectStop(await answer({ recover: false }), "indeterminate", "recovery_declined");
  });

  test("finds a commit that someone else has recovered, whatever the answer", async () => {
    const { answer, lineage, setup, order, expectOneCommit } = await paused();
    const { attemptId } = promptOf(await answer(true, losing("send").options));
    const { attempts } = new Stillholds(setup).lineage(lineage.name);
    await attempts.recover(attemptId, { via: { urls: [order.url] } });
    await expectOneCommit(await answer({ recover: false }));
  });

  test("follows a commit whose record was lost", async () => {
    const { answer, expectOneCommit } = await paused();
    const lost = await answer(true, losing("result", { arrives: false }).options);
    expect(promptOf(lost).type).toBe("stillholds.recovery");
    await expectOneCommit(await answer(RECOVER));
  });
});

test.each([
  ["leases", "unreachable"],
  ["prepare", "attempt_indeterminate"],
])("an outage at %s throws, and the thread goes on", async (step, code) => {
  const { answer, goOn, expectOneCommit } = await paused();
  const outage = losing(step, { arrives: false });
  await expect(answer(true, outage.options)).rejects.toMatchObject({ code });
  expect(outage.steps.filter((each) => each === step)).toHaveLength(4);
  await expectOneCommit(await goOn());
});

test("a lease that expired unused is replaced", async () => {
  const { answer, goOn, lineage, setup, expectOneCommit } = await paused();
  // The worker's first lease is cut to a millisecond on its way, and then the worker fails.
  let dead;
  const stillholds = new Stillholds({
    ...setup,
    async fetch(url, init) {
      const terms = url.endsWith("/leases") ? JSON.parse(init.body) : undefined;
      const key = init.headers["idempotency-key"];
      if (!terms || (dead && key !== dead)) return fetch(url, init);
      dead = key;
      return fetch(url, { ...init, body: JSON.stringify({ ...terms, ttlMs: 1 }) });
    },
  });
  const reread = async () => {
    if (dead) throw new Error("the worker failed");
    return { token: setup.token };
  };
  await expect(answer(true, { stillholds, reread })).rejects.toThrow("the worker failed");
  await expectOneCommit(await goOn({ stillholds }));
  expect(await all(lineage.leases.list())).toMatchObject([
    { code: "lease_expired" },
    { state: "consumed" },
  ]);
});

test("leases that are all too short to use end the run, and do not loop", async () => {
  const { answer, expectStop } = await paused();
  const slow = { ttlMs: 1, ...doing("prepare", () => sleep(5)) };
  await expectStop(await answer(true, slow), "unverified", "lease_expired");
});

test("a second thread on finished work is given the first one's attempt and receipt", async () => {
  const { answer, graph, input, order, lineage } = await paused();
  const [early, late, later] = ["early", "late", "later"].map((name) => ({
    configurable: { thread_id: `${lineage.name}-${name}` },
  }));
  const unmoved = graph({ reread: () => ({ token: '"41"' }) });
  await unmoved.invoke(input, early);
  const { attemptId, receipt } = (await answer(true)).fencedResult;
  const seconds = [
    await unmoved.invoke(new Command({ resume: true }), early),
    await graph().invoke(input, late),
  ];
  await lineage.facts.set("order", { version: '"42"', value: "refunded" });
  for (const state of [...seconds, await graph().invoke(input, later)]) {
    expect(promptOf(state)).toBeUndefined();
    expect(state.fencedResult).toMatchObject({
      code: "already_used",
      cause: "effect_already_used",
    });
    expect(state.fencedResult).toMatchObject({
      outcome: "done",
      sameEffect: true,
      attemptId,
      receipt,
    });
  }
  expect(await order.effects()).toBe(1);
});

test("a commit that earns no receipt hands on its attestation, to a second thread too", async () => {
  const { answer, graph, input, lineage } = await paused({ protects: [{ key: "order" }] });
  const { attestation, noReceipt } = (await answer(true)).fencedResult;
  expect([noReceipt, attestation.statement.assurance]).toEqual(["partial_coverage", "attested"]);
  const second = await graph().invoke(input, { configurable: { thread_id: lineage.name } });
  expect(second.fencedResult).toMatchObject({ code: "already_used", attestation });
});

test("a no that comes first keeps a slower yes from running", async () => {
  const { answer, expectStop } = await paused();
  const [no, yes] = [holdAt("leases"), holdAt("leases")];
  const declining = answer(false, no.options);
  await no.reached;
  const approving = answer(true, yes.options);
  await yes.reached;
  no.release();
  await expectStop(await declining, "declined", "approval_declined");
  yes.release();
  await expectStop(await approving, "refused", "lease_revoked");
});

test("a late no finds the commit even while history lags", async () => {
  const { answer, lineage, expectOneCommit } = await paused();
  const late = holdAt("1");
  const lagging = {
    decisions: { decisions: [], next: null },
    [lineage.name]: { lineage: { history: { pending: 5 } } },
  };
  const around = (step, work) =>
    step in lagging ? Response.json(lagging[step]) : late.options.around(step, work);
  const declining = answer(false, { around });
  await late.reached;
  const committed = await answer(true);
  late.release();
  await expectOneCommit(committed, await declining);
});

test("one yes does not carry over to the next run in the same thread", async () => {
  const { answer, goOn, expectOneCommit } = await paused({ shape: "twice" });
  const unmoved = { reread: () => ({ token: '"41"' }) };
  expect(promptOf(await answer(true, unmoved)).type).toBe("stillholds.approval");
  expect(promptOf(await goOn(unmoved)).type).toBe("stillholds.approval");
  await expectOneCommit();
});

describe("the checkpoint", () => {
  test("has the nodes and fields that it was released with", async () => {
    const { graph, answer } = await paused();
    const released = ["__start__", "bind", "approve", "reread", "lease", "execute", "recover"];
    expect(Object.keys(graph().nodes)).toEqual(expect.arrayContaining(released));
    const { fencedProgress, ...rest } = await answer(true);
    expect(Object.keys(rest).sort().join()).toBe("fencedRequest,fencedResult");
    expect(
      Object.keys(JSON.parse(JSON.stringify(fencedProgress)))
        .sort()
        .join(),
    ).toBe("closureDigest,effectDigest,format,leaseId,next,round,runId,seal,termsDigest");
  });

  test("cannot be steered past its approval", async () => {
    const { graph, config, expectStop } = await paused();
    const jumped = await graph().invoke(new Command({ goto: "execute" }), config);
    await expectStop({ ...jumped, __interrupt__: undefined }, "checkpoint_invalid", "wrong_step");
  });

  test("is refused if it was sealed without the secret", async () => {
    const { answer, expectStop } = await paused();
    await expectStop(await answer(true, { secret: "s" }), "checkpoint_invalid", "seal_mismatch");
  });

  test("of a newer format is refused and kept", async () => {
    const { first, graph, config, goOn } = await paused();
    const fencedProgress = { ...first.fencedProgress, format: 2 };
    await graph().updateState(config, { fencedProgress }, "bind");
    await expect(goOn()).rejects.toMatchObject({ code: "store_too_new" });
    expect(await graph().getState(config)).toMatchObject({
      next: ["approve"],
      values: { fencedProgress },
    });
  });

  test("is not started from a request with anything else in it", async () => {
    const { graph, input, config } = await refund();
    const fencedRequest = { ...input.fencedRequest, effect };
    await expect(graph().invoke({ fencedRequest }, config)).rejects.toThrow(
      "effect: is not a known field",
    );
  });
});

test("the example plans again after a change, and pays once", async () => {
  expect(await runExample("langgraph-refund.mjs", service)).toEqual([
    "Approved: 8000 cents.",
    "Stopped: facts_changed (token_moved).",
    "Approved: 5000 cents.",
    "The shop paid 5000 cents.",
    "committed, with a fenced receipt.",
  ]);
});
