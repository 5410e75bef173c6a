// An act is one effect on one plan, which an agent tries several times while approvers, outcomes and
// changes come between. It meets approvals, rules and retries, whichever of them the seed has.

import { AGENT, APPROVERS, BOSS, iso, nameOf } from "./client.ts";
import { disturbFact, latestReading } from "./facts.ts";
import { decide } from "./gates.ts";
import { ACTION, anyPlan, carryForward, publishOn } from "./plans.ts";
import { DEDUPLICATES_MS } from "./rules.ts";

export async function act(client, lineage = client.random.pick(client.world.lineages)) {
  const { random, world } = client;
  const plan = await planFor(client, lineage);
  if (!plan) return undefined;
  const order = random.chance(0.8) ? Number(lineage.at(-1)) : 7;
  const deduplicates = () =>
    world.features.has("retries") && random.chance(0.7) ? DEDUPLICATES_MS : undefined;
  const hasOwnKey = random.chance(isRuled(client, "onceKey") ? 0.1 : 0.7);
  const one = {
    plan,
    effect: { amount: random.pick([500, 600]), memo: `secret-${random.between(1, 3)}`, order },
    onceKey: hasOwnKey ? client.unique("order") : undefined,
    assurance: random.chance(0.85) ? "observed" : "declared",
    deduplicatesForMs: deduplicates(),
  };
  client.acts.push(one);
  if (wantsApproval(client)) {
    await ask(client, one, deduplicates());
    const insistent = random.chance(0.25) ? APPROVERS[1] : undefined;
    for (let count = random.pick([0, 1, 1, 2, 2, 3]); count > 0; count--)
      await approve(client, one, insistent);
    if (random.chance(0.4)) await random.pick(BEFORE_USE)(client, one);
  }
  await Promise.all(Array.from({ length: random.pick([1, 1, 2]) }, () => tryAct(client, one)));
  for (let count = one.leaseId ? random.between(1, 3) : 0; count > 0; count--) {
    await random.pick(AFTER_USE)(client, one);
    await tryAct(client, one);
  }
  return one;
}

const isRuled = ({ rules }, requirement) => rules.some(({ require }) => require[requirement]);

export const wantsApproval = (client) =>
  (client.world.features.has("approvals") || isRuled(client, "approvals")) &&
  client.random.chance(0.85);

/** Mostly a new plan that has the facts which rules ask for. */
function planFor(client, lineage) {
  const { random } = client;
  if (random.chance(0.15)) return anyPlan(client, lineage);
  const own = { owner: lineage, key: "b" };
  if (client.world.features.has("narrow") && random.chance(0.6))
    own.narrowing = { except: ["/note"] };
  const policy = { owner: "source/s0", key: "b", narrowing: random.chance(0.8) ? {} : undefined };
  return publishOn(client, lineage, isRuled(client, "facts") ? [own, policy] : [own]);
}

export async function ask(client, one, deduplicatesForMs) {
  const { random, world } = client;
  const { lineage, artifact } = one.plan;
  const expiresAt = random.chance(0.25) ? iso(world.clock.now() + 2500) : undefined;
  const input = { ...ACTION, artifact, effect: one.effect, expiresAt, deduplicatesForMs };
  const caller = random.chance(0.2) ? BOSS : AGENT;
  const { answer } = await client.call(lineage, "askApproval", input, { caller });
  one.approvalId = answer?.approval.id;
}

export function approve(
  client,
  one,
  caller = client.random.pick([...APPROVERS, ...APPROVERS, BOSS, AGENT]),
) {
  const { approvalId, plan } = one;
  return (
    approvalId &&
    client.call(plan.lineage, "approve", { approvalId, note: "secret-ok" }, { caller })
  );
}

const end =
  (state) =>
  (client, { plan, approvalId }) =>
    approvalId &&
    client.call(plan.lineage, "endApproval", { approvalId, state }, { caller: APPROVERS[1] });

const wait = (ms) => (client) => client.world.scheduler.sleep(ms);

const changeFact = (client, { plan }) =>
  plan.facts[0] && disturbFact(client, client.random.pick(plan.facts));

/** The same effect on a new revision, for which nobody has been asked. */
async function replan(client, one) {
  const { lineage, artifact } = one.plan;
  const next = client.random.chance(0.7)
    ? await publishOn(client, lineage, [], [], { id: artifact.id })
    : await carryForward(client, one.plan);
  one.plan = next ?? one.plan;
}

const report = (outcome, reporters) => (client, one) => {
  const caller = client.random.pick(reporters);
  return client.call(
    one.plan.lineage,
    "reportOutcome",
    { leaseId: one.leaseId, outcome },
    { caller },
  );
};

const BEFORE_USE = [
  end("rejected"),
  end("withdrawn"),
  // Not awaited, so that it races the gate.
  (client, one) => void end("withdrawn")(client, one),
  wait(3000),
  changeFact,
  replan,
];

const AFTER_USE = [
  ...Array(3).fill(() => {}),
  report("unknown", [AGENT]),
  report("done", [AGENT]),
  ...Array(4).fill(report("failed_no_effect", [AGENT, AGENT, APPROVERS[1], APPROVERS[1], BOSS])),
  async (client, one) => {
    await tryAct(client, one);
    await report("failed_no_effect", [AGENT])(client, one);
  },
  wait(DEDUPLICATES_MS + 2000),
  changeFact,
  replan,
];

/** Goes to either gate, now and then with the key of an approver. */
export async function tryAct(client, one = client.recent(client.acts)) {
  if (!one) return;
  const { random } = client;
  const { plan, effect, onceKey, assurance, deduplicatesForMs } = one;
  const notes = { caller: random.chance(0.3) ? APPROVERS[0] : AGENT, reportsItself: true };
  const terms = { ...ACTION, artifact: plan.artifact, effect, onceKey, assurance };
  const reads =
    isRuled(client, "facts") && random.chance(0.8) ? policyRead(client, plan) : undefined;
  const use = { effect, reads, deduplicatesForMs, callId: client.unique("call") };
  let answer;
  if (random.chance(0.7)) {
    answer = await decide(client, plan, "gateOnce", { ...terms, ...use }, notes);
  } else {
    const leaseId = one.leaseId ?? (await decide(client, plan, "acquire", terms, notes))?.lease?.id;
    const leased = one.leaseId ? one.leasedPlan : plan;
    answer = leaseId && (await decide(client, leased, "gate", { leaseId, ...use }, notes));
    if (!answer?.allowed || one.leaseId) return;
  }
  if (answer?.allowed) Object.assign(one, { leaseId: answer.leaseId, leasedPlan: plan });
}

function policyRead(client, { facts }) {
  const fact = facts.find(({ owner, key }) => owner === "source/s0" && key === "b");
  const version = fact && latestReading(client, fact)?.version;
  return version && [{ source: nameOf(fact.owner), key: fact.key, version }];
}
