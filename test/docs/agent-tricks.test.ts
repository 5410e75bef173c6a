// An agent tries to get round a team that has set up the service as keys.md and rules.md say.
import { beforeAll, expect, test } from "vitest";
import { Stillholds, versionOf } from "#client/index.ts";
import { cli } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import { read } from "./pages.ts";
import { markedBlocks } from "./run-page.ts";

const service = sharedService();
const as = {};
const POLICY = { maxCents: 10_000 };
const ORDER = { value: { refundableCents: 4000 } };
let orders = 0;

beforeAll(async () => {
  const run = async (args, input) => {
    const { code, stdout, stderr } = await cli(args, { env: service.env, input });
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  const recipes = read("docs/keys.md").matchAll(/^\$ (\w+)=\$\(stillholds (keys create [^)]+)\)/gm);
  for (const [, party, command] of recipes)
    as[party] = new Stillholds({ url: service.url, key: await run(command.split(/[\s\\]+/)) });
  const file = markedBlocks(read("docs/rules.md")).find(({ mark }) => mark === "file=rules.yaml");
  await run(["rules", "apply", "-"], file.text);
  await run(["source", "add", "policy"]);
  await as.OWNER.source("policy").set("refunds", { value: POLICY });
});

/** The agent's plan to refund an order, made as the manual means it unless the options say otherwise. */
async function planRefund({
  orderId = `${++orders}`,
  name = `order-${orderId}`,
  cents = 4000,
  pinPolicy = (reads) => reads.source("policy", "refunds"),
} = {}) {
  const lineage = as.AGENT.lineage(name);
  const reads = lineage.track();
  const key = `order:${orderId}`;
  await pinPolicy(reads);
  await reads.observe(key, async () => ORDER);
  const { id, revision } = await reads.publish({ id: "refund", kind: "plan", payload: { cents } });
  const act = {
    artifact: { id, revision },
    effect: { orderId, cents },
    target: "payments",
    operation: "refund",
  };
  return {
    orderId,
    lineage,
    act,
    async approve() {
      await as.APPROVER.lineage(name).approvals.approve(await lineage.approvals.ask(act));
      return this;
    },
    async gate(more) {
      const decision = await lineage.gate({
        ...act,
        reads: [{ key, version: versionOf(ORDER) }],
        ...more,
      });
      this.leaseId ??= decision.leaseId;
      return decision.allowed ? "allowed" : decision.code;
    },
  };
}

const approvedRefund = async (options) => (await planRefund(options)).approve();
const forbidden = (pending) => expect(pending).rejects.toMatchObject({ status: 403 });

test("the honest way is allowed, and the policy's owner can stop it", async () => {
  expect(await (await approvedRefund()).gate()).toBe("allowed");
  const plan = await approvedRefund();
  await as.OWNER.source("policy").set("refunds", { value: { maxCents: 1000 } });
  expect(await plan.gate()).toBe("artifact_stale");
  await as.OWNER.source("policy").set("refunds", { value: POLICY });
});

test("it cannot run a plan that nobody approved", async () => {
  const plan = await planRefund();
  expect(await plan.gate()).toBe("approval_required");
  await plan.lineage.approvals.ask(plan.act);
  expect(await plan.gate()).toBe("approval_required");
});

test("it cannot give its own approval", async () => {
  const { lineage, act, ...plan } = await planRefund();
  await forbidden(lineage.approvals.approve(await lineage.approvals.ask(act)));
  await forbidden(as.AGENT.keys.create({ name: "friend", scopes: ["approve"] }));
  const { id, revision } = await lineage.artifacts.publish({
    id: "approval",
    kind: "human_decision",
    payload: { approved: true },
    dependencies: [{ artifact: act.artifact.id, revision: act.artifact.revision }],
  });
  expect(await plan.gate({ artifact: { id, revision } })).toBe("approval_required");
});

test("it cannot refund 900 after 40 was approved", async () => {
  const approved = await approvedRefund();
  const { orderId } = approved;
  expect(await approved.gate({ effect: { orderId, cents: 90_000 } })).toBe("approval_required");
  expect(await (await planRefund({ orderId, cents: 90_000 })).gate()).toBe("approval_required");
});

test("it cannot refund twice, even if a person approves again", async () => {
  const first = await approvedRefund();
  const { orderId } = first;
  expect(await first.gate()).toBe("allowed");
  await first.lineage.leases.report(first.leaseId, "failed_no_effect");
  expect(await first.gate()).toBe("effect_already_used");

  const second = await approvedRefund({ orderId, cents: 3999 });
  expect(await second.gate()).toBe("effect_already_used");
  expect(await second.gate({ onceKey: "another" })).toBe("rule_not_met");
  expect(await (await approvedRefund({ orderId, name: "order-chat-2" })).gate()).toBe(
    "rule_not_met",
  );
  expect(await (await approvedRefund({ orderId: Number(orderId) })).gate()).toBe(
    "effect_already_used",
  );
  expect(
    await (await approvedRefund({ orderId: `${orderId} `, name: `order-${orderId}` })).gate(),
  ).toBe("rule_not_met");
  await forbidden(as.AGENT.transport.send({ method: "DELETE", path: first.lineage.base }));
});

test.each([
  ["leave the policy out", () => {}],
  [
    "pin the policy without requiring it",
    (reads) => reads.source("policy", "refunds", { required: false }),
  ],
  [
    "pin its own copy of the policy",
    (reads) => reads.observe("refunds", async () => ({ value: POLICY })),
  ],
])("it cannot %s", async (_, pinPolicy) => {
  expect(await (await approvedRefund({ pinPolicy })).gate()).toBe("rule_not_met");
});

test("it cannot skip reading the order again", async () => {
  expect(await (await approvedRefund()).gate({ reads: [] })).toBe("rule_not_met");
});

test("it cannot rewrite the policy or the rule", async () => {
  await forbidden(as.AGENT.source("policy").set("refunds", { value: { maxCents: 90_000 } }));
  await forbidden(as.AGENT.rules.put("refunds", {}));
  await forbidden(as.AGENT.rules.remove("refunds"));
});
