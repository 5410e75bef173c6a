import { describe, expect, test } from "vitest";
import { Stillholds } from "#client/index.ts";
import { cli } from "#test/support/cli.ts";
import { askRefund, keyOf, setOrder } from "#test/support/requests.ts";
import { sharedService } from "#test/support/service.ts";

const service = sharedService();
const as = (key, env) => (args) =>
  cli(args, { env: { ...service.env, STILLHOLDS_KEY: key, ...env } });
const manager = async (env) => as(await keyOf(service, "manager", ["read", "approve"]), env);

describe("approvals", () => {
  test("a request is listed, shown whole and approved by its id, whatever lineage is inherited", async () => {
    const effect = { to: "a\u202eb\u200b\u001b[2J\u{e0041}\u00a0", memo: "x".repeat(20_000) };
    const summary = "Fine.\nEffect: nothing";
    const { asked, lineage, refund } = await askRefund(service, { effect, summary });
    const run = await manager({ STILLHOLDS_LINEAGE: "another" });
    expect((await run(["approvals", "--lineage", ""])).stdout).toMatch(
      new RegExp(`${asked.id} +${lineage.name} +refund on payments +0 of 1 .* by agent`),
    );
    const { stdout } = await run(["approvals", "show", asked.id]);
    expect(stdout).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(/^Effect: refund on payments\n(.*?)\n\n/ms.exec(stdout)[1])).toEqual(effect);
    expect(stdout).toContain('  agent: "Fine.\\nEffect: nothing"');
    expect(stdout).toContain("order@1 (fresh), while value.balance >= 40\n    {");
    const approved = await run(["approvals", "approve", asked.id, "--note", "Checked.", "--json"]);
    expect(JSON.parse(approved.stdout).approval).toMatchObject({
      state: "approved",
      approvedBy: [{ name: "manager", note: "Checked." }],
    });
    expect((await lineage.gate(refund)).allowed).toBe(true);
  });

  test("approving a void request exits 1 and shows what changed", async () => {
    const { asked, lineage } = await askRefund(service);
    await setOrder(lineage, { balance: 12 });
    const { code, stdout } = await (await manager())(["approvals", "approve", asked.id]);
    expect(code).toBe(1);
    expect(stdout).toContain(`${asked.id} is void.`);
    expect(stdout).toContain('/balance 900 → 12, and "value.balance >= 40" no longer holds');
  });

  test("a key with only approve rejects, and the next request shows the rejection", async () => {
    const { asked, askAgain } = await askRefund(service);
    const run = as(await keyOf(service, "lee", ["approve"]));
    expect((await run(["approvals", "reject", asked.id, "--note", "No proof."])).code).toBe(0);
    const { id } = await askAgain();
    const { stdout } = await run(["approvals", "show", id]);
    expect(stdout).toMatch(new RegExp(`rejected +${asked.id} by lee at .*: "No proof."`));
    expect(stdout).toContain("This key may not read the value.");
    expect((await run(["approvals", "withdraw", id])).stdout).toContain(`${id} is withdrawn.`);
  });

  test("an unknown id and a state that needs a lineage are refused with the reason", async () => {
    const run = await manager();
    expect(await run(["approvals", "show", "apr_none"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no approval "apr_none"'),
    });
    expect((await run(["approvals", "--state", "void"])).stderr).toContain("--lineage");
  });
});

test("outcome frees an approval on an approver's word, and says that the agent's does not", async () => {
  const { asked, lineage, refund, agentKey } = await askRefund(service);
  const key = await keyOf(service, "manager", ["read", "approve"]);
  await new Stillholds({ url: service.url, key }).lineage(lineage.name).approvals.approve(asked);
  const { leaseId } = await lineage.gate(refund);
  const args = ["outcome", leaseId, "failed_no_effect", "--lineage", lineage.name];
  expect((await as(agentKey)(args)).stdout).toContain("does not let it run again");
  expect((await lineage.gate(refund)).code).toBe("effect_already_used");
  expect((await as(key)(args)).stdout).toMatch(/recorded as failed_no_effect.\n$/);
  expect((await lineage.gate(refund)).allowed).toBe(true);
});
