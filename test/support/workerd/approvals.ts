import { EFFECT, newKey, newLineage, ok, sdk } from "./api.ts";

let keys;

/** The keys of a team, made once for a file. Each is given as a request's options. */
export function team() {
  const make = async (name, scopes) => [name, { key: await newKey(scopes, { name }) }];
  keys ??= Promise.all([
    make("agent", ["read", "observe", "publish", "gate"]),
    make("other", ["read", "publish", "gate"]),
    make("manager", ["read", "approve"]),
    make("auditor", ["read", "approve"]),
    make("allRounder", ["read", "publish", "gate", "approve"]),
  ]).then(Object.fromEntries);
  return keys;
}

/** A lineage with the fact `policy`, an agent's plan on it, and short ways to play each part. */
export async function withAgent(lineage = newLineage()) {
  const keys = await team();
  const { agent, manager } = keys;
  await lineage.observe("policy", "v1", { value: { maxCents: 100 } });
  const publish = async (more = {}, as = agent, on = ["policy"]) =>
    (await ok(lineage.post("/artifacts", lineage.draft("plan", on, more), as))).artifact;
  const plan = await publish();
  const tryAsk = (on = plan, more = {}, as = agent) =>
    lineage.post("/approvals", lineage.terms(on, more), as);
  const answer = (action, { id }, as = manager, body = {}) =>
    lineage.post(`/approvals/${id}/${action}`, body, as);
  const ask = async (...given) => (await ok(tryAsk(...given))).approval;
  return {
    ...keys,
    lineage,
    plan,
    publish,
    tryAsk,
    ask,
    answer,
    async approved(on = plan, more = {}) {
      return (await ok(answer("approve", await ask(on, more)))).approval;
    },
    show: async ({ id }, as = manager) => (await ok(lineage.get(`/approvals/${id}`, as))).approval,
    gate: (on = plan, more = {}, as = agent) => lineage.gateOnce(on, more, as),
    report: ({ leaseId }, outcome, as = agent) =>
      lineage.post(`/leases/${leaseId}/outcome`, { outcome }, as),
    /** The ids that D1 lists for this lineage. */
    async inbox(state = "pending") {
      await lineage.history();
      const all = await Array.fromAsync(sdk().approvals.list({ state }));
      return all.filter((one) => one.lineage === lineage.name).map(({ id }) => id);
    },
    steps: async () =>
      (await lineage.history()).flatMap(({ type }) => /^approval\.(.+)/.exec(type)?.[1] ?? []),
  };
}

export const OTHER_EFFECT = { effect: { ...EFFECT.effect, cents: 900 } };
