import { digest } from "#core/digest.ts";
import { echoOf } from "#core/fencing/wire.ts";
import { TOKEN } from "#test/support/memory-target.ts";
import { recipe } from "#test/support/recipes.ts";
import { PUSH } from "../samples.ts";
import { api, ok } from "./watched-service.ts";
import { adapterFor, EFFECT, SOURCES, signed } from "./world.ts";

const plan = { id: "plan", revision: 1 };
const terms = { artifact: plan, ...EFFECT };
const unique = () => crypto.randomUUID();
const reading = () => ({ key: unique(), version: "v1", value: { a: [1] } });
const draft = () => ({
  id: unique(),
  kind: "plan",
  payload: { steps: ["a"] },
  dependencies: [
    { key: "policy", generation: 1 },
    { source: "$source", key: "limit", generation: 1 },
    { artifact: "base", revision: 1 },
  ],
  effects: [EFFECT],
});
const reads = [
  { key: "policy", version: "v1" },
  { source: "$source", key: "limit", version: "v1" },
];
const note = { body: { note: "Looked at it" } };
const endpoint = { body: { url: "https://hooks.test/in" } };
/** In shadow mode, so that it stops no other route's good request. */
const rule = {
  match: { target: "nowhere", when: "effect.cents > 1" },
  require: { approvals: 1, facts: [{ key: "order:{effect.id}", reread: true }], onceKey: "once" },
  mode: "shadow",
};
const tool = (name, input) => ({
  body: {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name, arguments: { lineage: "$lineage", ...input } },
  },
});
const fenced = (adapter) => async (world) => {
  const { leaseId, body } = await world.fenced(adapter);
  return { params: { leaseId }, body };
};
const decided = (world) => world.post("/gate", { ...terms, reference: "order" });

/** How a route's path is filled in. One that is not named here is "plan". */
export const PARAMETERS = {
  lineage: () => "$lineage",
  source: () => "$source",
  key: () => "policy",
  revision: () => 1,
  leaseId: async (world) => (await world.lease()).id,
  attemptId: async (world) => (await world.attempt()).id,
  approvalId: async (world) => (await world.approval()).id,
  async decisionId(world) {
    const { decisionId } = await decided(world);
    // Reading history moves it to D1.
    await ok(api("GET", `${world.base}/history`));
    return decisionId;
  },
};

/**
 * Requests that succeed, by the id of their route: each is `{ params, query, body }` or a function
 * of the world that makes one. A route that needs nothing but its path has no entry. `seal` mends
 * what a change would break, such as a digest, and `headers` signs the text that is sent.
 */
export const GOOD_REQUESTS = {
  createKey: { body: { name: "agent", scopes: ["read", "authority:shop"], prefixes: ["a"] } },
  revokeKey: async () => ({
    params: { id: (await ok(api("POST", "/v1/keys", { name: "old", scopes: ["read"] }))).id },
  }),
  observe: [
    () => ({ body: reading() }),
    { body: { key: "moved", status: "suspect", expectedGeneration: 2 } },
  ],
  async waive({ post }) {
    const { key } = (await post("/observations", { ...reading(), status: "suspect" })).observation;
    return { body: { key, forMs: 1000, reason: "known" } };
  },
  getOnceKey: { query: { onceKey: "order" } },
  endWaiver: { query: { key: "policy" } },
  publish: () => ({ body: draft() }),
  batch: () => ({ body: { observations: [reading()], artifacts: [draft(), draft()] } }),
  carryForward: { params: { id: "old" } },
  getGraph: [{}, { query: { around: "plan" } }, { query: { order: "trouble" } }],
  getReconciliation: [{}, { query: { around: "plan" } }],
  listArtifacts: [{}, { query: { search: "la" } }],
  readClaims: { body: { claims: [{ id: "auth" }, { id: "auth", revision: 1 }] } },
  acquire: [
    { body: terms },
    async (world) => ({
      body: {
        ...terms,
        artifact: { id: await world.planToFence(), revision: 1 },
        assurance: "fenced",
        precondition: { adapter: "client", token: TOKEN, protects: [{ key: "account" }] },
      },
    }),
  ],
  gateOnce: { body: { ...terms, reads } },
  gate: { body: { effect: EFFECT.effect, reads } },
  async reportOutcome(world) {
    return { params: { leaseId: (await decided(world)).leaseId }, body: { outcome: "done" } };
  },
  askApproval: { body: { ...terms, summary: "Pay five" } },
  approve: note,
  rejectApproval: note,
  withdrawApproval: note,
  putAdapter: [
    { body: { ...adapterFor("service"), secretHeaders: {} } },
    ...["s3", "github", "stripe"].map((name) => ({ body: recipe(name, "https://api.test") })),
  ],
  getAdapter: { params: { name: "client" } },
  async deleteAdapter() {
    await ok(api("PUT", "/v1/adapters/plan", adapterFor("client")));
    return {};
  },
  prepare: fenced("client"),
  execute: fenced("service"),
  async recordResult(world) {
    const attempt = await world.attempt();
    const body = { outcome: "committed", commitId: "c1", ...echoOf(attempt) };
    return { params: { attemptId: attempt.id }, body };
  },
  recoverAttempt: { body: { effect: EFFECT.effect, token: TOKEN } },
  async dismissAttempt(world) {
    const { id } = await world.attempt();
    await world.post(`/attempts/${id}/result`, { outcome: "indeterminate", cause: "timeout" });
    return { params: { attemptId: id }, body: { reason: "looked into" } };
  },
  getReceipt: async (world) => ({ params: { attemptId: (await world.attempt("service")).id } }),
  async getAttestation(world) {
    const { leaseId, body } = await world.fenced("service", "policy");
    const { attempt } = await world.post(`/leases/${leaseId}/execute`, body);
    return { params: { attemptId: attempt.id } };
  },
  putSource: [
    ...Object.entries(SOURCES).map(([role, body]) => ({ params: { source: `$${role}` }, body })),
    {
      params: { source: "mapped" },
      body: {
        kind: "push",
        provider: "gitlab",
        mapping: [{ when: "has(event.id)", key: "a:{event.id}", value: "event", time: "event.at" }],
      },
    },
  ],
  observeSource: () => ({ body: reading() }),
  readSource: [
    { body: { keys: ["limit"] } },
    { params: { source: "$github" }, body: { keys: ["head", "paths:src/**"], at: PUSH.after } },
    { params: { source: "$page" }, body: { keys: ["content"] } },
  ],
  refreshSource: [
    { params: { source: "$page" } },
    { params: { source: "$github" }, body: { head: PUSH.after } },
  ],
  restoreSource: async ({ names }) => ({
    body: { page: await ok(api("GET", `/v1/sources/${names.source}/export`)) },
  }),
  receiveWebhook: [
    {
      body: {
        type: "observation",
        timestamp: "$now",
        data: { key: "limit", version: "v1", value: 1 },
      },
      headers: signed,
    },
    {
      params: { source: "$github" },
      body: { ...PUSH, before: PUSH.after, after: "c".repeat(40) },
      headers: signed,
    },
  ],
  putLineageEndpoint: endpoint,
  putSourceEndpoint: endpoint,
  putServiceEndpoint: { body: { ...endpoint.body, prefixes: ["none"], format: "slack" } },
  putRule: { body: rule },
  async getRule() {
    await ok(api("PUT", "/v1/rules/plan", rule));
    return {};
  },
  findDecisions: { query: { reference: "order" } },
  async restoreLineage(world) {
    world.exported ??= await ok(api("GET", `${world.base}/export`));
    const seal = ({ page: { digest: _, ...page }, ...body }) => ({
      ...body,
      page: { ...page, digest: digest("export", page) },
    });
    return { body: { page: world.exported }, seal };
  },
  mcp: [
    tool("gate_effect", { ...terms, reads }),
    tool("check_artifact", plan),
    tool("get_reconciliation_plan", { after: 0 }),
    {
      body: {
        jsonrpc: "2.0",
        id: 1,
        method: "initialize",
        params: {
          protocolVersion: "2025-06-18",
          capabilities: {},
          clientInfo: { name: "a", version: "1" },
        },
      },
    },
  ],
};
