import { MemorySaver } from "@langchain/langgraph";
import { expect, test, vi } from "vitest";
import { Stillholds } from "#client/index.ts";
import { all } from "#test/support/agents.ts";
import { promptOf, refunds } from "./langgraph-support.ts";
import { effect } from "./langgraph-workflow.mjs";

const saver = new MemorySaver();
const { service, refund } = refunds(() => saver);
const asking = { approval: { summary: ({ effectRef }) => `For ${effectRef}.` } };

/** The admin key has published the plan, so it cannot approve. */
async function approvalsOf(lineage) {
  const { key } = await service.stillholds.keys.create({
    name: "manager",
    scopes: ["read", "approve"],
  });
  return new Stillholds({ url: service.url, key, timeoutMs: 60_000 }).lineage(lineage.name)
    .approvals;
}

test.each(["graph", "subgraph"])(
  "as a %s, only a Stillholds approval lets it go on",
  async (shape) => {
    const { lineage, start, answer, goOn, expectOneCommit } = await refund({ shape });
    const { type, approvalId } = promptOf(await start(asking));
    expect(type).toBe("stillholds.pending");
    expect(promptOf(await answer(true, asking))).toMatchObject({ type, approvalId });
    const approvals = await approvalsOf(lineage);
    expect(await approvals.get(approvalId)).toMatchObject({ effect, summary: "For draft-1." });
    await approvals.approve(approvalId);
    await expectOneCommit(await goOn(asking));
  },
);

test("a rejection and a change each stop it", async () => {
  const rejected = await refund();
  const { approvalId } = promptOf(await rejected.start(asking));
  await (await approvalsOf(rejected.lineage)).reject(approvalId);
  await rejected.expectStop(await rejected.goOn(asking), "declined", "approval_refused");

  const changed = await refund();
  await changed.start(asking);
  await changed.lineage.facts.set("policy", { version: "v13", value: 1 });
  await changed.expectStop(await changed.goOn(asking), "facts_changed", "artifact_stale");
});

test("an effect that is listed with its token alone can be asked about", async () => {
  const { lineage, order, input, config, graph } = await refund();
  const effects = [{ effect, target: order.url, operation: "refund", token: '"41"' }];
  const artifact = await lineage
    .track()
    .publish({ id: "bound", kind: "plan", payload: 0, effects });
  const state = await graph(asking).invoke(
    { fencedRequest: { ...input.fencedRequest, artifact } },
    config,
  );
  expect(promptOf(state).type).toBe("stillholds.pending");
});

test("a rule that requires approval makes it ask, after the interrupt's yes", async () => {
  const { lineage, start, answer, goOn, expectOneCommit } = await refund();
  const rule = { match: { prefixes: [lineage.name] }, require: { approvals: 1 } };
  await service.stillholds.rules.put("approved", rule);
  await start();
  const { approvalId } = promptOf(await answer(true));
  await (await approvalsOf(lineage)).approve(approvalId);
  await expectOneCommit(await goOn());
});

test("the option names the lineage, and a request cannot name another", async () => {
  const { lineage, artifact, config, graph, answer, expectOneCommit } = await refund();
  const options = { lineage: () => lineage.name };
  const start = (more) =>
    graph(options).invoke({ fencedRequest: { artifact, effectRef: "draft-1", ...more } }, config);
  await expect(start({ lineage: "mine" })).rejects.toThrow("belongs in");
  expect(promptOf(await start()).lineage).toBe(lineage.name);
  await expectOneCommit(await answer(true, options));
});

test("shadow mode runs the effect despite a denial, and not despite a person's no", async () => {
  const options = { shadow: vi.fn() };
  const declined = await refund();
  await declined.start(options);
  await declined.expectStop(await declined.answer(false, options), "declined", "approval_declined");
  expect(options.shadow).not.toHaveBeenCalled();

  const { lineage, start, answer } = await refund();
  await start(options);
  await lineage.facts.set("policy", { version: "v13", value: 1 });
  const { fencedResult } = await answer(true, options);
  expect(fencedResult).toMatchObject({ status: "shadowed", wouldStop: { code: "facts_changed" } });
  expect(options.shadow.mock.calls).toMatchObject([[{ effect }, { effectRef: "draft-1" }, {}]]);
  const { decision } = await service.stillholds.operations.explain(fencedResult.decisionId);
  expect(decision).toMatchObject({ allowed: false, shadow: true });
  expect(await all(lineage.attempts.list())).toEqual([]);
});
