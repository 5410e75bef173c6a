import { describe, expect, onTestFinished, test } from "vitest";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import { approvalDetail } from "#core/schemas/approval.ts";
import {
  advanceClock,
  api,
  EFFECT,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
} from "#test/support/workerd/api.ts";
import { OTHER_EFFECT, withAgent } from "#test/support/workerd/approvals.ts";
import { breakD1 } from "#test/support/workerd/break-d1.ts";
import { exportOf, lose, recover, restore, snapshot } from "#test/support/workerd/stores.ts";
import { DAY, HOUR, pass } from "#test/support/workerd/time.ts";

const inAnHour = () => new Date(Date.now() + HOUR).toISOString();
const tally = (verdicts) =>
  Object.fromEntries([...Map.groupBy(verdicts, String)].map(([code, all]) => [code, all.length]));

test("an effect is allowed once, after another key has seen and approved it", async () => {
  const { lineage, plan, ask, answer, show, gate, inbox, steps, manager } = await withAgent();
  const asked = await ask(plan, { summary: "The customer is upset." });
  expect(await inbox()).toEqual([asked.id]);
  expect((await gate()).body).toMatchObject({
    code: "approval_required",
    approval: { id: asked.id, state: "pending" },
  });
  expect(approvalDetail.parse(await show(asked))).toMatchObject({
    ...EFFECT,
    state: "pending",
    artifact: { id: "plan", revision: 1 },
    summary: "The customer is upset.",
    askedBy: { name: "agent" },
    facts: [{ key: "policy", version: "v1", status: "fresh", value: { maxCents: 100 } }],
  });

  await ok(answer("approve", asked, manager, { note: "Checked by phone." }));
  expect([await inbox(), await inbox("approved")]).toEqual([[], [asked.id]]);
  const allow = await ok(gate());
  const named = { id: asked.id, approvedBy: [{ name: "manager" }] };
  expect(allow.approval).toMatchObject(named);
  expect((await sdk().operations.explain(allow.decisionId)).decision.approval).toMatchObject(named);
  expect((await gate()).body).toMatchObject({
    code: "effect_already_used",
    usedBy: allow.decisionId,
  });
  expect(await ask()).toMatchObject({
    id: asked.id,
    state: "used",
    approvedBy: [{ note: "Checked by phone." }],
  });

  expect([await steps(), await inbox("approved")]).toEqual([["asked", "approved", "used"], []]);
  const kept = JSON.stringify([await lineage.history(), await exportOf(lineage)]);
  expect(kept).not.toMatch(/upset|by phone|"deploy":/);
});

test("an approver is shown that the same effect is already approved on another revision", async () => {
  const { publish, approved, ask, show } = await withAgent();
  const first = await approved();
  const again = await ask(await publish());
  expect((await show(again)).earlier).toMatchObject([{ id: first.id, state: "approved" }]);
  expect((await show(first)).earlier).toEqual([]);
});

describe("a key without read", () => {
  test("does not get other people's words by asking again", async () => {
    const { plan, ask, answer, manager } = await withAgent();
    const [asker, stranger] = [{ key: await newKey(["gate"]) }, { key: await newKey(["gate"]) }];
    const asked = await ask(plan, { summary: "The card ends in 4242." }, asker);
    await ok(answer("approve", asked, manager, { note: "The balance is 90." }));
    await ok(answer("withdraw", asked, manager, { note: "The limit is 50." }));
    const wordsFor = async (key) =>
      JSON.stringify(await ask(plan, {}, key)).match(/card|balance|limit/g);
    expect(await wordsFor(stranger)).toBeNull();
    expect(await wordsFor(asker)).toEqual(["card"]);
    expect(await wordsFor(undefined)).toHaveLength(3);
  });

  test("sees no approval under its readPrefixes, where a reader may look and not decide", async () => {
    const { lineage, ask, answer } = await withAgent();
    const asked = await ask();
    const limits = { prefixes: ["elsewhere-"], readPrefixes: [lineage.name] };
    const seenBy = async (key) => [
      (await lineage.get(`/approvals/${asked.id}`, { key })).status,
      (await lineage.get("/approvals", { key })).status,
      (await api("GET", `/v1/approvals/${asked.id}`, undefined, { key })).status,
      (await ok(api("GET", "/v1/approvals", undefined, { key }))).approvals.length,
      (await answer("reject", asked, { key })).status,
    ];
    expect(await seenBy(await newKey(["approve"], limits))).toEqual([403, 403, 404, 0, 403]);
    expect(await seenBy(await newKey(["read", "approve"], limits))).toEqual([
      200, 200, 200, 1, 403,
    ]);
  });
});

describe("an agent cannot", () => {
  test("approve what it published, carried forward or asked for, even as an admin", async () => {
    const { lineage, publish, ask, answer, allRounder, other } = await withAgent();
    expect(await verdict(answer("approve", await ask(), other))).toBe("forbidden");
    const admins = await ask(await publish({}, {}));
    expect(await answer("approve", admins, {})).toMatchObject({
      status: 403,
      body: { code: "self_approval" },
    });
    const asked = await ask(await publish(), {}, allRounder);
    expect(await verdict(answer("approve", asked, allRounder))).toBe("self_approval");

    await publish({}, allRounder);
    await lineage.observe("policy", "v2");
    await lineage.observe("policy", "v3", { value: { maxCents: 100 } });
    const { artifact } = await ok(lineage.post("/artifacts/plan/carry-forward"));
    const carried = await ask(artifact);
    for (const key of [allRounder, {}])
      expect(await verdict(answer("approve", carried, key))).toBe("self_approval");
  });

  test("count as the approver of its own gate call", async () => {
    const { plan, ask, answer, gate, allRounder } = await withAgent();
    await ok(answer("approve", await ask(), allRounder));
    expect((await gate(plan, {}, allRounder)).body).toMatchObject({
      code: "approval_required",
      detail: expect.stringContaining("The calling key does not count"),
    });
    expect(await verdict(gate())).toBe("allowed");
  });

  test("run 900 on a plan for which 40 was approved", async () => {
    const { publish, approved, tryAsk, gate, show } = await withAgent();
    const plan = await publish({ effects: [EFFECT] });
    const approval = await approved(plan);
    expect(await verdict(gate(plan, OTHER_EFFECT))).toBe("effect_not_authorized");
    expect(await verdict(tryAsk(plan, OTHER_EFFECT))).toBe("effect_not_authorized");
    const larger = await publish({ effects: [EFFECT, { ...EFFECT, ...OTHER_EFFECT }] });
    expect(await verdict(gate(larger))).toBe("approval_required");
    expect(await show(approval)).toMatchObject({
      state: "void",
      changed: [{ reason: "superseded" }],
    });
  });

  test("use an approval again under another onceKey, or by saying that it failed", async () => {
    const { plan, approved, gate, report, show, manager, other } = await withAgent();
    const approval = await approved();
    const allow = await ok(gate(plan, { onceKey: "first" }));
    expect(await verdict(gate(plan, { onceKey: "second" }))).toBe("effect_already_used");
    expect((await ok(report(allow, "failed_no_effect"))).lease.kept).toBe(true);
    await ok(report(allow, "failed_no_effect"));
    expect(await verdict(report(allow, "failed_no_effect", other))).toBe("forbidden");
    expect(await verdict(gate())).toBe("effect_already_used");

    expect((await ok(report(allow, "failed_no_effect", manager))).lease.kept).toBeUndefined();
    expect((await show(approval)).state).toBe("approved");
    expect(await verdict(gate(plan, { onceKey: "first" }))).toBe("allowed");
    await ok(report(allow, "failed_no_effect", manager));
    expect(await verdict(gate())).toBe("effect_already_used");
  });

  test("free an approval because its own key is an admin's", async () => {
    const { plan, approved, gate, report } = await withAgent();
    await approved();
    await ok(report(await ok(gate(plan, {}, {})), "failed_no_effect", {}));
    expect(await verdict(gate())).toBe("effect_already_used");
  });

  test("escape a rejection by a replan, another artifact or a lease taken before", async () => {
    const { lineage, plan, publish, ask, answer, show, gate, manager } = await withAgent();
    const lease = await lineage.lease(plan);
    const asked = await ask();
    await ok(answer("reject", asked, manager, { note: "Fraud." }));
    expect(await ask()).toMatchObject({ id: asked.id, state: "rejected" });
    expect(await answer("approve", asked)).toMatchObject({ status: 409 });
    expect(await verdict(gate())).toBe("approval_refused");
    expect(await verdict(lineage.gate(lease))).toBe("approval_refused");
    expect(await verdict(lineage.post(`/leases/${lease.id}/validate`))).toBe("approval_refused");
    expect(await verdict(gate(await publish({ id: "elsewhere" })))).toBe("approval_required");
    expect(await verdict(gate(plan, OTHER_EFFECT))).toBe("allowed");

    const again = await publish();
    expect(await verdict(lineage.post("/leases", lineage.terms(again)))).toBe("approval_required");
    const second = await ask(again);
    expect((await show(second)).earlier).toMatchObject([
      { id: asked.id, state: "rejected", ended: { by: { name: "manager" }, note: "Fraud." } },
    ]);
    await ok(answer("approve", second));
    expect(await verdict(gate(again))).toBe("allowed");
  });

  test("replay an earlier allow on an approval that it has not used", async () => {
    const { plan, approved, gate } = await withAgent();
    await ok(gate(plan, { callId: "before" }));
    await approved();
    expect(await verdict(gate(plan, { callId: "before" }))).toBe("approval_required");
    const allow = await ok(gate(plan, { callId: "after" }));
    expect(await ok(gate(plan, { callId: "after" }))).toEqual({ ...allow, replayed: true });
  });
});

describe("an approval", () => {
  test("stays usable after an identical replan, on its own revision only", async () => {
    const { publish, approved, gate } = await withAgent();
    await approved();
    expect(await verdict(gate(await publish()))).toBe("approval_required");
    expect(await verdict(gate())).toBe("allowed");
  });

  test("turns void when a fact changes, and only waits while one is suspect", async () => {
    const { lineage, plan, ask, tryAsk, answer, show, gate, inbox, steps, auditor } =
      await withAgent();
    const asked = await ask();
    await lineage.observe("policy", undefined, { status: "suspect" });
    await ok(answer("approve", asked));
    expect(await show(asked)).toMatchObject({ state: "approved", suspect: [{ key: "policy" }] });
    expect(await verdict(gate())).toBe("dependency_unverified");

    await lineage.observe("policy", "v2", { value: { maxCents: 10 } });
    const changed = [{ key: "policy", pinnedVersion: "v1", version: "v2" }];
    expect(await show(asked)).toMatchObject({ state: "void", changed });
    expect(await answer("approve", asked, auditor)).toMatchObject({
      status: 409,
      body: { code: "approval_ended", approval: { changed } },
    });
    expect(await verdict(gate())).toBe("artifact_stale");
    expect(await verdict(tryAsk(plan, OTHER_EFFECT))).toBe("artifact_stale");
    await pass(lineage, 1000);
    expect([await steps(), await inbox("approved")]).toEqual([["asked", "approved", "void"], []]);
  });

  test("outlasts a harmless change to a narrow pin, and shows the diff of a harmful one", async () => {
    const { lineage, publish, ask, approved, show } = await withAgent();
    const narrowing = { fields: ["/cents"], while: "value.open" };
    await lineage.observe("order", "v1", { value: { cents: 40, open: true, note: "a" } });
    const plan = await publish({}, undefined, [{ ...lineage.pin("order"), ...narrowing }]);
    const approval = await approved(plan);
    await lineage.observe("order", "v2", { value: { cents: 40, open: true, note: "b" } });
    expect(await show(approval)).toMatchObject({
      state: "approved",
      facts: [{ ...narrowing, status: "fresh", value: { note: "a" } }],
    });

    await lineage.observe("order", "v3", { value: { cents: 31337, open: true, note: "b" } });
    const changed = [{ diff: [{ path: "/cents", from: 40, to: 31337 }] }];
    expect(await show(approval)).toMatchObject({ state: "void", changed });
    expect(await ask(plan)).toMatchObject({ state: "void", changed });
    await pass(lineage, 1000);
    const blind = await show(approval, { key: await newKey(["approve"]) });
    expect(JSON.stringify([blind, await lineage.history()])).not.toMatch(/:31337|value\.open/);
  });

  test("waits for as many keys as a rule asks for, also if the rule comes later", async () => {
    const { lineage, approved, answer, gate, inbox, steps, auditor } = await withAgent();
    const approval = await approved();
    const rule = `/v1/rules/${lineage.name}`;
    await ok(api("PUT", rule, { match: { prefixes: [lineage.name] }, require: { approvals: 2 } }));
    onTestFinished(() => ok(api("DELETE", rule)));
    expect(await verdict(gate())).toBe("approval_required");
    expect(await inbox()).toEqual([approval.id]);
    expect((await ok(answer("approve", approval))).approval).toMatchObject({
      state: "pending",
      needed: 2,
      approvedBy: [{ name: "manager" }],
    });
    await ok(answer("approve", approval, auditor));
    expect((await ok(gate())).approval.approvedBy).toHaveLength(2);
    expect(await steps()).toEqual(["asked", "approved", "raised", "approved", "used"]);
  });

  test("is refused past the limit of open ones", async () => {
    const { lineage, plan, ask, tryAsk } = await withAgent();
    await ask();
    await lineage.sql(
      `with recursive n(i) as (select 2 union all select i + 1 from n where i < ?)
       insert into approvals (approval_id, revision, due_at, record)
       select 'copy-' || i, revision, due_at, record from n, approvals where id = 1`,
      APPROVAL_LIMITS.open,
    );
    await lineage.abort();
    expect(await verdict(tryAsk(plan, OTHER_EFFECT))).toBe("too_many_approvals");
    await ok(tryAsk());
  });

  test("turns void when its revision is retired", async () => {
    const { lineage, approved, show } = await withAgent();
    const approval = await approved();
    await ok(lineage.post("/artifacts/plan/1/retire"));
    expect(await show(approval)).toMatchObject({ state: "void", ended: { reason: "retired" } });
  });

  test("is held against a source, whose values only its readers see", async () => {
    const { publish, ask, answer, show, lineage } = await withAgent();
    const source = sdk().source(`source-${crypto.randomUUID()}`);
    await source.put({ kind: "push" });
    await source.set("limit", { version: "v1", value: { cents: 4242 } });
    const pin = { source: source.name, key: "limit", generation: 1 };
    const asked = await ask(await publish({}, undefined, ["policy", pin]));
    const valuesFor = async (as) =>
      (await show(asked, as)).facts.map((fact) => fact.noValue ?? fact.value);
    const local = { key: await newKey(["read", "approve"], { prefixes: [lineage.name] }) };
    const blind = { key: await newKey(["approve"]) };
    expect(await valuesFor()).toEqual([{ maxCents: 100 }, { cents: 4242 }]);
    expect(await valuesFor(local)).toEqual([{ maxCents: 100 }, "forbidden"]);
    expect(await valuesFor(blind)).toEqual(["forbidden", "forbidden"]);

    await source.set("limit", { version: "v2", value: { cents: 7171 } });
    const refusal = await answer("approve", asked, local);
    expect(refusal.body.code).toBe("approval_ended");
    expect(JSON.stringify([refusal.body, await show(asked, local)])).not.toMatch(/:4242|:7171/);
    expect(await show(asked)).toMatchObject({
      changed: [{ key: "limit", diff: [{ path: "/cents", from: 4242, to: 7171 }] }],
      facts: [{ status: "fresh" }, { status: "stale", value: { cents: 4242 } }],
    });
  });

  test("expires, and loses its effect a week later, but not its hold on the effect", async () => {
    const { lineage, plan, publish, approved, show, gate, steps } = await withAgent();
    const approval = await approved(plan, { expiresAt: inAnHour(), summary: "Private." });
    advanceClock(HOUR);
    expect(await verdict(gate())).toBe("approval_refused");
    await pass(lineage, 6 * DAY);
    expect(await show(approval)).toMatchObject({ state: "expired", effect: EFFECT.effect });
    expect(await steps()).toEqual(["asked", "approved", "expired"]);

    const next = await publish({ payload: 2 });
    await publish({ id: "newest" });
    await pass(lineage, 9 * DAY);
    expect(await verdict(lineage.get("/artifacts/plan/1"))).toBe("artifact_not_found");
    expect(JSON.stringify(await lineage.sql("select * from approvals"))).not.toMatch(/Private|v1/);
    expect(await show(approval)).not.toHaveProperty("effect");
    expect(await verdict(gate(next))).toBe("approval_required");
  });

  test("can be withdrawn until it is used", async () => {
    const { publish, approved, answer, gate } = await withAgent();
    await ok(answer("withdraw", await approved()));
    expect(await verdict(gate())).toBe("approval_refused");
    const next = await publish();
    const used = await approved(next);
    await ok(gate(next));
    expect(await verdict(answer("withdraw", used))).toBe("approval_ended");
  });

  test("of a revision that names no publisher takes the publisher from history", async () => {
    const { lineage, publish, tryAsk, answer, allRounder } = await withAgent();
    const plan = await publish({}, allRounder);
    await lineage.sql("update contents set publishers = null");
    await lineage.abort();
    const { approval } = await ok(tryAsk(plan));
    expect(await verdict(answer("approve", approval, allRounder))).toBe("self_approval");

    await lineage.observe("policy", "v2");
    await lineage.observe("policy", "v3", { value: { maxCents: 100 } });
    const { artifact } = await ok(lineage.post("/artifacts/plan/carry-forward"));
    expect(await verdict(tryAsk(artifact))).toBe("publisher_unknown");
  });

  test("refuses bad requests, and stores nothing of them", async () => {
    const { lineage, plan, tryAsk, gate, manager } = await withAgent();
    const after = (ms) => ({ expiresAt: new Date(Date.now() + ms).toISOString() });
    expect(await verdict(tryAsk(plan, after(-1)))).toBe("invalid_request");
    expect(await verdict(tryAsk(plan, after(APPROVAL_LIMITS.openMs + DAY)))).toBe(
      "invalid_request",
    );
    expect(await verdict(tryAsk(plan, { demands: { approvals: 0 } }))).toBe("invalid_request");
    expect(await verdict(tryAsk({ id: "plan", revision: 9 }))).toBe("artifact_not_found");
    expect(await verdict(tryAsk(plan, {}, manager))).toBe("forbidden");
    expect(await verdict(lineage.get("/approvals/apr_0"))).toBe("approval_not_found");
    expect(await verdict(gate())).toBe("allowed");
  });
});

describe("races", () => {
  test("64 gates on one approval give one allow, over both paths", async () => {
    const { lineage, plan, approved, gate } = await withAgent();
    await approved();
    const leases = await Promise.all(Array.from({ length: 32 }, () => lineage.lease(plan)));
    const calls = leases.flatMap((lease) => [lineage.gate(lease), gate()]);
    const verdicts = await Promise.all(calls.map(verdict));
    expect(tally(verdicts)).toEqual({ allowed: 1, effect_already_used: 63 });
  });

  test.each([0, 1])("a gate and a withdrawal never both succeed, order %i", async (order) => {
    const { approved, answer, gate, show } = await withAgent();
    const approval = await approved();
    const calls = [() => gate(), () => answer("withdraw", approval)];
    const answers = await Promise.all((order ? calls.reverse() : calls).map((call) => call()));
    const won = answers.filter(({ status }) => status === 200);
    expect(won).toHaveLength(1);
    expect((await show(approval)).state).toBe(won[0].body.allowed ? "used" : "withdrawn");
  });

  test.each([
    ["a change", "fact.changed", (lineage) => lineage.observe("policy", "v2")],
    ["a restore", "lineage.restored", (lineage, pages) => restore(lineage, pages)],
  ])("nothing is approved or used after %s that it raced", async (_, type, upset) => {
    for (const place of [0, 1, 2]) {
      const { lineage, ask, answer, gate, show } = await withAgent();
      const asked = await ask();
      const pages = await exportOf(lineage);
      const upsetAt = (now) => now === place && upset(lineage, pages);
      const racing = [upsetAt(0)];
      await answer("approve", asked);
      racing.push(upsetAt(1), gate(), gate(), upsetAt(2), gate());
      const allows = (await Promise.all(racing)).filter((one) => one?.body?.allowed);

      const types = (await lineage.history()).map((event) => event.type);
      const later = types.slice(types.indexOf(type));
      expect(later.filter((one) => /^(approval\.approved|gate\.allowed)$/.test(one))).toEqual([]);
      expect(allows.length).toBeLessThan(2);
      expect((await show(asked)).state).toBe(allows.length ? "used" : "void");
    }
  });
});

describe("what was asked for goes on needing approval", () => {
  const ways = {
    "a restore over the live store": async (lineage) => {
      const pages = await exportOf(lineage);
      return () => restore(lineage, pages);
    },
    "a restore of a lost store": async (lineage) => {
      const pages = await exportOf(lineage);
      return () => lose(lineage).then(() => restore(lineage, pages));
    },
    "a store that is rolled back": async (lineage) => {
      const rollBack = await snapshot(lineage);
      return async () => {
        await rollBack();
        await ok(lineage.put("/settings", { maxDepth: 999 }));
        await lineage.history();
      };
    },
  };

  test.each(Object.keys(ways))("after %s, which ends the open ones", async (way) => {
    const { lineage, plan, publish, ask, approved, answer, gate, show, inbox } = await withAgent();
    const effects = [1, 2, 3, 4].map((n) => ({ effect: { n } }));
    const [open, used] = [await approved(plan, effects[0]), await approved(plan, effects[1])];
    const goBack = await ways[way](lineage);
    await ok(gate(plan, effects[1]));
    const [rejected, pending] = [await ask(plan, effects[2]), await ask(plan, effects[3])];
    await ok(answer("reject", rejected));
    await lineage.history();

    await goBack();
    await recover(lineage);
    await lineage.observe("policy", "v1", { value: { maxCents: 100 } });
    const shown = await Promise.all([open, used, rejected, pending].map((one) => show(one)));
    expect(shown.map(({ state }) => state)).toEqual(["void", "used", "rejected", "void"]);
    expect([await inbox(), await inbox("approved")]).toEqual([[], []]);
    const verdictsOn = (on) => Promise.all(effects.map((effect) => verdict(gate(on, effect))));
    expect(tally(await verdictsOn(plan))).toEqual({ approval_refused: 3, effect_already_used: 1 });
    const next = await publish();
    expect(tally(await verdictsOn(next))).toEqual({ approval_required: 4 });
    await approved(next, effects[0]);
    expect(await verdict(gate(next, effects[0]))).toBe("allowed");
  });

  test("after the lineage is deleted and made again, without its effect or words", async () => {
    const { lineage, plan, ask, inbox, steps } = await withAgent();
    await ask(plan, { summary: "Private." });
    await sdk().operations.deleteLineage(lineage.name);
    expect([await steps(), await inbox()]).toEqual([["asked", "void"], []]);
    expect(await lineage.sql("select effect, words from approvals")).toEqual([
      { effect: null, words: null },
    ]);
    const again = await withAgent(newLineage(lineage.name));
    expect(await verdict(again.gate())).toBe("approval_required");
  });
});

describe("lists and waiting", () => {
  test("the inbox spans lineages, oldest first, in pages, within the key's prefixes", async () => {
    const prefix = `inbox-${crypto.randomUUID()}`;
    const ids = [];
    for (const name of [`${prefix}-b`, `${prefix}-a`, `not-${prefix}`, `${prefix}-c`]) {
      advanceClock(5);
      ids.push((await (await withAgent(newLineage(name))).ask()).id);
    }
    const { approvals } = sdk(await newKey(["approve"], { prefixes: [prefix] }));
    const listed = await Array.fromAsync(approvals.list({ limit: 2 }));
    expect(listed.map(({ id }) => id)).toEqual([ids[0], ids[1], ids[3]]);
    expect(await approvals.get(ids[1])).toMatchObject({ lineage: `${prefix}-a`, ...EFFECT });
    await expect(approvals.get(ids[2])).rejects.toMatchObject({ code: "approval_not_found" });
    expect(await verdict(api("GET", "/v1/approvals?after=x"))).toBe("invalid_request");
  });

  test("a lineage lists its own by state", async () => {
    const { lineage, plan, ask, answer } = await withAgent();
    const [first, second] = [await ask(), await ask(plan, OTHER_EFFECT)];
    await ok(answer("reject", first));
    const idsOf = async (query) =>
      (await Array.fromAsync(sdk().lineage(lineage.name).approvals.list(query))).map(
        ({ id }) => id,
      );
    expect(await idsOf({ limit: 1 })).toEqual([first.id, second.id]);
    expect(await idsOf({ state: "pending" })).toEqual([second.id]);
    await lineage.observe("policy", "v2");
    expect([await idsOf({ state: "pending" }), await idsOf({ state: "void" })]).toEqual([
      [],
      [second.id],
    ]);
  });

  test("asking and approving go on while D1 takes no events", async () => {
    const { approved, gate, inbox, show } = await withAgent();
    await show(await approved(undefined, OTHER_EFFECT));
    const mend = await breakD1("open_approvals");
    await approved();
    expect(await verdict(gate())).toBe("allowed");
    await mend();
    expect(await inbox("approved")).toHaveLength(1);
  });

  test("a wait ends at the decision, at a change, or still pending when its time is up", async () => {
    const { lineage, plan, agent, manager } = await withAgent();
    const as = ({ key }) => sdk(key).lineage(lineage.name).approvals;
    const asked = await as(agent).ask({ artifact: plan, ...EFFECT });
    expect((await as(agent).wait(asked, { timeoutMs: 50 })).state).toBe("pending");
    const decided = as(agent).wait(asked);
    await as(manager).approve(asked);
    expect((await decided).state).toBe("approved");
    const ended = as(manager).wait(asked, { while: "approved" });
    await lineage.observe("policy", "v2");
    expect((await ended).state).toBe("void");
  });
});

test("a shadow call is denied like any other, kills no lease, and is recorded as such", async () => {
  const { lineage, plan } = await withAgent();
  const lease = await lineage.lease(plan);
  const { body } = await lineage.gate(lease, {
    shadow: true,
    reads: [{ key: "policy", version: "v2" }],
  });
  const { decision } = await sdk().operations.explain(body.decisionId);
  expect(decision).toMatchObject({ code: "lease_stale", shadow: true });
  expect(await verdict(lineage.gate(lease))).toBe("allowed");
});
