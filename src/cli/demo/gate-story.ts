import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type ArtifactSummary, type Decision, verifyChain } from "#client/index.ts";
import type { Stage } from "./narrator.ts";

const FILES = {
  code: [
    "checkout.js",
    "export const total = (items) => items.reduce((sum, item) => sum + item.cents, 0);\n",
  ],
  policy: ["policy.json", '{ "version": "v12", "maxRolloutPercent": 100 }\n'],
  schema: ["deploy-tool.json", '{ "name": "deploy", "parameters": ["service", "percent"] }\n'],
} as const;

const named = ({ id, revision }: Pick<ArtifactSummary, "id" | "revision">) => `${id}@${revision}`;
const verdict = (decision: Decision) => (decision.allowed ? "allowed" : decision.code);
const told = (decision: Decision) =>
  decision.allowed
    ? `allowed, as ${decision.decisionId}`
    : `denied, ${decision.code}: ${decision.detail}`;

/** A policy changes under an approved release plan. */
export async function gateStory({ stillholds, folder, narrator }: Stage): Promise<void> {
  const release = stillholds.lineage("release-42");
  const pathOf = (key: keyof typeof FILES) => join(folder, FILES[key][0]);
  const text = (key: keyof typeof FILES) => async () => ({
    value: await readFile(pathOf(key), "utf8"),
  });
  const readPolicy = async () => {
    const value: { version: string; maxRolloutPercent: number } = JSON.parse(
      await readFile(pathOf("policy"), "utf8"),
    );
    return { version: value.version, value };
  };
  const makePlan = async () => {
    const reads = release.track();
    await reads.artifact("test-report");
    await reads.observe("schema", text("schema"));
    const policy = await reads.observe("policy", readPolicy);
    const effect = { service: "checkout", percent: policy.maxRolloutPercent };
    const action = { effect, target: "production", operation: "deploy" };
    const artifact = await reads.publish({
      id: "release-plan",
      kind: "plan",
      payload: effect,
      effects: [action],
    });
    return { artifact, ...action };
  };
  const showStatus = (artifact: ArtifactSummary, more: string, revision: number, status: string) =>
    narrator.show(
      "artifact",
      `${named(artifact)} is ${artifact.status}${more}`,
      [artifact.revision, artifact.status],
      [revision, status],
    );

  narrator.step("An agent reads three files, runs the tests and plans a release");
  for (const [name, content] of Object.values(FILES)) await writeFile(join(folder, name), content);
  const reads = release.track();
  await reads.observe("code", text("code"));
  const report = await reads.publish({
    id: "test-report",
    kind: "report",
    payload: { failed: 0 },
    action: "recompute",
  });
  const first = await makePlan();
  for await (const { key, version, generation, status } of release.facts.list()) {
    narrator.show(
      "fact",
      `${key} is ${version.slice(0, 19)}, generation ${generation}`,
      [generation, status],
      [1, "current"],
    );
  }
  showStatus(report, ", on the code", 1, "fresh");
  showStatus(first.artifact, ", on the report, the policy and the schema", 1, "fresh");

  narrator.step("It takes a lease to deploy. Then the policy is edited to v13");
  const taken = await release.leases.acquire(first);
  narrator.show(
    "lease",
    taken.allowed ? `${taken.lease.id}, until ${taken.lease.expiresAt}` : told(taken),
    taken.allowed,
    true,
  );
  if (!taken.allowed) return;
  await writeFile(pathOf("policy"), '{ "version": "v13", "maxRolloutPercent": 10 }\n');
  const showChange = async (changed: boolean, staleCount: number) => {
    const answer = await release.facts.refresh("policy", readPolicy);
    const { version, generation } = answer.observation;
    narrator.show(
      "fact",
      `policy is ${version}, generation ${generation}; changed: ${answer.changed}, made stale: ${answer.staleCount}`,
      [version, generation, answer.changed, answer.staleCount],
      ["v13", 2, changed, staleCount],
    );
  };
  await showChange(true, 1);
  showStatus(await release.artifacts.get("release-plan"), "", 1, "stale");
  showStatus(await release.artifacts.get("test-report"), "", 1, "fresh");
  const denied = await release.leases.gate(taken.lease, { effect: first.effect });
  const changed = denied.allowed
    ? []
    : denied.changed?.map((change) => [change.key, change.pinnedVersion, change.version]);
  narrator.show(
    "gate",
    told(denied),
    [verdict(denied), changed],
    ["lease_stale", [["policy", "v12", "v13"]]],
  );

  narrator.step("The same change again does nothing, and only the plan needs redoing");
  await showChange(false, 0);
  const { items, reusable } = await release.reconciliation();
  const redo = items.map((item) => `${item.action} ${named(item.artifact)}`);
  narrator.show(
    "redo",
    `${redo.join(", ")}: ${items.map((item) => item.reason).join("; ")}`,
    redo,
    ["replan release-plan@1"],
  );
  narrator.show("keep", reusable.map(named).join(", "), reusable.map(named), ["test-report@1"]);

  narrator.step("It plans again under v13, and may deploy exactly once");
  const second = await makePlan();
  showStatus(second.artifact, `, for ${second.effect.percent}% of traffic`, 2, "fresh");
  const lease = await release.leases.acquire({ ...second, reference: "release-42" });
  for (const expected of ["allowed", "lease_consumed"]) {
    const decision = lease.allowed
      ? await release.leases.gate(lease.lease, { effect: second.effect })
      : lease;
    narrator.show("gate", told(decision), verdict(decision), expected);
  }

  narrator.step("The story is read back from D1");
  const events = [];
  for await (const event of release.history()) events.push(event);
  for (const { seq, type, hash } of events)
    narrator.note(`${String(seq).padStart(2)}  ${hash.slice(7, 19)}  ${type}`);
  const decisions = events
    .map(({ type }) => type)
    .filter((type) => /^(gate|fact\.changed)/.test(type));
  narrator.show("history", `${events.length} events`, decisions, [
    "fact.changed",
    "gate.denied",
    "gate.allowed",
    "gate.denied",
  ]);
  const chain = verifyChain(events);
  narrator.show(
    "hash chain",
    chain.ok ? `verified up to event ${chain.head.seq}` : chain.detail,
    chain.ok,
    true,
  );
}
