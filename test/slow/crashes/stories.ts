import { expect } from "vitest";
import { attemptIdOf } from "#core/fencing/attempt-id.ts";
import { TOKEN } from "#test/support/memory-target.ts";

export const LINEAGES = ["/v1/lineages/north", "/v1/lineages/south"];
export const SOURCE = "/v1/sources/policy";
const HOUR_MS = 3_600_000;
const MCP_HEADERS = {
  accept: "application/json, text/event-stream",
  "content-type": "application/json",
};

const nameOf = (path) => path.split("/").at(-1);

/**
 * What the clients do. Each story checks its own answers, and returns a check that must hold
 * however many crashes come after it. `decisions` collects every allow and denial that arrived.
 */
export function storiesFor({ send }, target) {
  const decisions = [];

  async function ok(...request) {
    const { status, body } = await send(...request);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }
  function verdict(lineage, decision) {
    expect(decision, JSON.stringify(decision)).toHaveProperty("decisionId");
    decisions.push({ lineage, ...decision });
    return decision.allowed ? "allowed" : decision.code;
  }
  const decide = async (lineage, path, body) =>
    verdict(lineage, (await send("POST", lineage + path, body)).body);

  async function planOn(lineage, id, pin, url = "payments") {
    const dependencies = [{ ...pin, generation: 1 }];
    const artifact = { id, kind: "plan", payload: id, dependencies, completeness: "observed" };
    await ok("POST", `${lineage}/artifacts`, artifact, { "idempotency-key": id });
    const terms = { artifact: { id, revision: 1 }, effect: { id }, target: url, operation: "pay" };
    return {
      terms,
      gateOnce: (more) => decide(lineage, "/gate", { ...terms, ...more }),
      gate: (lease, more) =>
        decide(lineage, `/leases/${lease.id}/gate`, { effect: { id }, ...more }),
      async lease(more = {}) {
        const body = { ...terms, ttlMs: HOUR_MS, ...more };
        return (await ok("POST", `${lineage}/leases`, body, { "idempotency-key": id })).lease;
      },
    };
  }
  const reading = (key, number) => ({
    key,
    version: `v${number}`,
    value: number,
    expectedGeneration: number - 1,
  });
  const allows = (verdicts) => verdicts.filter((one) => one === "allowed").length;

  async function leaseRace(lineage, id) {
    const plan = await planOn(lineage, id, { key: "steady" });
    const lease = await plan.lease();
    const callIds = ["a", "b", "c"];
    const verdicts = await Promise.all(callIds.map((callId) => plan.gate(lease, { callId })));
    // An allow that a crash swallowed is given again to the same callId, so exactly one arrives.
    expect(verdicts.toSorted()).toEqual(["allowed", "lease_consumed", "lease_consumed"]);
    return async () => expect(await plan.gate(lease)).toBe("lease_consumed");
  }

  async function onceKeyRace(lineage, id) {
    const plan = await planOn(lineage, id, { key: "steady" });
    const overMcp = async () => {
      const input = { ...plan.terms, onceKey: id, lineage: nameOf(lineage) };
      const params = { name: "gate_effect", arguments: input };
      const call = { jsonrpc: "2.0", id, method: "tools/call", params };
      const { result } = await ok("POST", "/mcp", call, MCP_HEADERS);
      return verdict(lineage, result.structuredContent);
    };
    const overHttp = () => plan.gateOnce({ onceKey: id });
    expect(allows(await Promise.all([overMcp(), overHttp(), overHttp()]))).toBeLessThan(2);
    return async () => expect(await overHttp()).toBe("effect_already_used");
  }

  /** A fact of `owner` changes while plans on it, in each of `lineages`, are being gated. */
  async function change(owner, lineages, id, pin) {
    const write = (number) => send("POST", `${owner}/observations`, reading(id, number));
    expect((await write(1)).status).toBeLessThan(300);
    const plans = await Promise.all(lineages.map((lineage) => planOn(lineage, id, pin)));
    const leases = await Promise.all(plans.map((plan) => plan.lease()));
    expect(allows(await Promise.all(plans.map((plan) => plan.gateOnce())))).toBe(plans.length);
    const racing = Promise.all(plans.map((plan) => plan.gateOnce()));
    const settled = expect.poll(async () => (await write(2)).status).toBe(200);
    const denied = async () => {
      const gates = plans.flatMap((plan, index) => [plan.gate(leases[index]), plan.gateOnce()]);
      expect(await Promise.all(gates)).toEqual(
        plans.flatMap(() => ["lease_stale", "artifact_stale"]),
      );
    };
    await Promise.all([racing, settled.then(denied)]);
    return denied;
  }
  const ownChange = (lineage, id) => change(lineage, [lineage], id, { key: id });
  const sourceChange = (_, id) => change(SOURCE, LINEAGES, id, { source: "policy", key: id });

  async function fencedEffect(lineage, id) {
    // A commit moves the fact that it protects, so each effect has its own.
    const key = `account:${id}`;
    await ok("POST", `${lineage}/observations`, reading(key, 1));
    const plan = await planOn(lineage, id, { key }, target.url);
    const precondition = { adapter: "shop", token: TOKEN };
    const lease = await plan.lease({ assurance: "fenced", precondition });
    const { closureDigest, effectDigest, operation, issuedAt: observedAt } = lease;
    const bound = { leaseId: lease.id, closureDigest, effectDigest, target: target.url, operation };
    const payload = { effect: { id }, token: TOKEN };
    const body = { ...payload, evidence: { authority: "shop", observedAt, ...bound } };
    const execute = () => send("POST", `${lineage}/leases/${lease.id}/execute`, body, target.agent);
    await Promise.all([execute(), execute()]);
    const attempt = `${lineage}/attempts/${attemptIdOf(nameOf(lineage), lease.id)}`;
    const recover = async () =>
      (await send("POST", `${attempt}/recover`, payload, target.agent)).body;
    await expect.poll(async () => (await recover()).attempt?.state).toMatch(/committed$/);
    const done = await recover();
    return async () => {
      const runs = target.effects.filter((effect) => effect.id === id).length;
      expect(runs).toBe(done.attempt.state === "committed" ? 1 : 0);
      expect(done.receipt !== undefined).toBe(runs === 1);
      expect((await send("GET", `${attempt}/receipt`)).body.receipt).toEqual(done.receipt);
    };
  }

  async function keys(_, id) {
    const create = () => ok("POST", "/v1/keys", { name: id, scopes: ["read"] });
    const [kept, revoked] = await Promise.all([create(), create()]);
    await ok("DELETE", `/v1/keys/${revoked.id}`);
    const statusOf = async ({ key }) =>
      (await send("GET", "/v1/whoami", undefined, { authorization: `Bearer ${key}` })).status;
    return async () => expect([await statusOf(kept), await statusOf(revoked)]).toEqual([200, 401]);
  }

  return {
    ok,
    decisions,
    stories: [leaseRace, sourceChange, onceKeyRace, ownChange, fencedEffect, keys],
  };
}
