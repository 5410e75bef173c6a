import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { MemorySaver } from "@langchain/langgraph";
import { Stillholds } from "stillholds";
import { root, toolEnv } from "../run.mjs";
import { filesIn } from "./archive.mjs";
import { ACTION, ADMIN_KEY, PRECONDITION, refundGraph, saveCheckpoints, THREAD } from "./shop.mjs";

const L = "/v1/lineages/orders";
const S = "/v1/sources/policy";
const MOST_TRIES = 5;

async function fill(url) {
  async function call(method, path, body, key = ADMIN_KEY) {
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.status === 200 || answer.allowed === false) return answer;
    throw new Error(`${method} ${path} answered ${JSON.stringify(answer)}`);
  }
  const scopes = ["read", "gate", "authority:shop", "adapter:shop"];
  const agent = await call("POST", "/v1/keys", {
    name: "agent",
    scopes,
    prefixes: ["orders", "policy"],
  });
  const revoked = await call("POST", "/v1/keys", { name: "revoked", scopes: ["read"] });
  await call("DELETE", `/v1/keys/${revoked.id}`);
  const targets = [{ url: ACTION.target, protects: [{ key: "order" }] }];
  await call("PUT", "/v1/adapters/shop", { runsIn: "client", replay: "deduplicated", targets });

  const reading = (key) => ({ key, version: "v1", value: { of: key } });
  const pin = (key, source) => ({ source, key, generation: 1 });
  const plan = (id, ...dependencies) => ({
    id,
    kind: "plan",
    payload: { id },
    dependencies,
    completeness: "observed",
  });
  await call("PUT", S, { kind: "push" });
  await call("POST", `${S}/observations`, reading("limit"));
  await call("POST", `${L}/batch`, {
    observations: ["order", "price", "stock"].map(reading),
    artifacts: [
      plan("fresh", pin("order")),
      plan("child", { artifact: "fresh", revision: 1 }),
      plan("stale", pin("price")),
      plan("suspect", pin("stock")),
      plan("shared", pin("limit", "policy")),
    ],
  });
  await call("POST", `${L}/observations`, {
    ...reading("price"),
    version: "v2",
    expectedGeneration: 1,
  });
  await call("POST", `${L}/observations`, {
    key: "stock",
    status: "suspect",
    expectedGeneration: 1,
  });
  await call("PUT", `${L}/settings`, { maxEvidenceAgeMs: 300_000 });

  const post = (path, body) => call("POST", L + path, body, agent.key);
  const terms = (id, more) => ({
    artifact: { id, revision: 1 },
    ...ACTION,
    ttlMs: 600_000,
    ...more,
  });
  const { effect } = ACTION;
  // With a onceKey and no reported outcome, a consumed lease is never swept.
  const { lease } = await post("/leases", terms("shared", { onceKey: "refund:1" }));
  const allow = await post(`/leases/${lease.id}/gate`, { effect });

  const fenced = await post(
    "/leases",
    terms("fresh", { assurance: "fenced", precondition: PRECONDITION }),
  );
  const { id: leaseId, closureDigest, effectDigest, target, operation, issuedAt } = fenced.lease;
  const evidence = {
    authority: "shop",
    observedAt: issuedAt,
    leaseId,
    closureDigest,
    effectDigest,
    target,
    operation,
  };
  const { attempt } = await post(`/leases/${leaseId}/prepare`, {
    effect,
    token: PRECONDITION.token,
    evidence,
  });
  const echo = { attemptId: attempt.id, requestDigest: attempt.requestDigest, effectDigest };
  const { receipt } = await post(`/attempts/${attempt.id}/result`, {
    outcome: "committed",
    commitId: "commit-1",
    ...echo,
  });

  const saver = new MemorySaver();
  const fencedRequest = {
    lineage: "orders",
    artifact: { id: "child", revision: 1 },
    effectRef: "draft-1",
  };
  await refundGraph(new Stillholds({ url, key: agent.key }), saver).invoke(
    { fencedRequest },
    THREAD,
  );

  const signingKeys = await call("GET", "/v1/signing-keys");
  const hashesOf = async (owner) =>
    (await call("GET", `${owner}/history`)).events.map(({ hash }) => hash);
  const history = { [L]: await hashesOf(L), [S]: await hashesOf(S) };
  const denial = await post("/gate", terms("stale"));
  return {
    receipt,
    signingKeys,
    checkpoints: saveCheckpoints(saver),
    expected: {
      keys: { agent: agent.key, revoked: revoked.key },
      leaseId: lease.id,
      allowId: allow.decisionId,
      unshippedId: denial.decisionId,
      history,
    },
  };
}

async function served(data) {
  const args = [join(root, "dist/cli.js"), "serve", "--port", "0", "--data", data];
  const inherited = Object.entries(toolEnv).filter(([name]) => !name.startsWith("STILLHOLDS_"));
  const env = { ...Object.fromEntries(inherited), STILLHOLDS_ADMIN_KEY: ADMIN_KEY };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  try {
    for await (const line of createInterface(child.stdout)) {
      const url = /listening on (\S+)/.exec(line)?.[1];
      if (url) return await fill(url);
    }
    throw new Error("serve ended before it listened.");
  } finally {
    child.kill();
    await exited;
  }
}

/** Fills a data folder through `serve`, and stops it while its last event is still in the outbox. */
export async function makeDataFolder(data) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    rmSync(data, { recursive: true, force: true });
    const made = await served(data);
    const d1 = join(data, "d1");
    const inD1 = (id) => filesIn(d1).some((name) => readFileSync(join(d1, name)).includes(id));
    if (inD1(made.expected.allowId) && !inD1(made.expected.unshippedId)) return made;
  }
  throw new Error("The last event reached D1 each time. Try again on a quieter machine.");
}
