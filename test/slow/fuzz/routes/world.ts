import { createHmac } from "node:crypto";
import { signStandard } from "#shared/signatures.ts";
import { TOKEN } from "#test/support/memory-target.ts";
import { PUSH } from "../samples.ts";
import { api, ok, TARGET } from "./watched-service.ts";

export const EFFECT = { effect: { pay: 5 }, target: TARGET, operation: "pay" };
const SECRET = `whsec_${"A".repeat(32)}`;
const HOUR_MS = 3_600_000;
export const SOURCES = {
  source: { kind: "push", webhookSecret: SECRET },
  github: { kind: "github", ref: "main", webhookSecret: SECRET },
  page: { kind: "url", url: "https://docs.test/terms", predicate: "url_content" },
};
export const adapterFor = (runsIn) => ({
  runsIn,
  replay: "deduplicated",
  targets: [{ url: TARGET, protects: [{ key: "account" }] }],
});

/** Headers that sign a body for both kinds of source, so that it gets past the signature. */
export function signed(body) {
  const mac = createHmac("sha256", SECRET).update(body).digest("hex");
  return {
    ...signStandard([SECRET], crypto.randomUUID(), Date.now(), body),
    "x-github-event": "push",
    "x-github-delivery": crypto.randomUUID(),
    "x-hub-signature-256": `sha256=${mac}`,
  };
}

/** A key that may do everything, and the two adapters. */
export async function operatorKey() {
  for (const name of ["service", "client"])
    await ok(api("PUT", `/v1/adapters/${name}`, adapterFor(name)));
  const scopes = ["admin", "authority:shop", "adapter:client"];
  return (await ok(api("POST", "/v1/keys", { name: "operator", scopes }))).key;
}

/** A lineage and a source of each kind, with something of everything in them. */
export async function populate(key) {
  const names = { lineage: crypto.randomUUID() };
  const base = `/v1/lineages/${names.lineage}`;
  const post = (path, body) => ok(api("POST", base + path, body, { key }));
  const lease = async (id, more) =>
    (await post("/leases", { artifact: { id, revision: 1 }, ...EFFECT, ...more })).lease;
  for (const [role, settings] of Object.entries(SOURCES)) {
    names[role] = `${role}-${crypto.randomUUID()}`;
    await ok(api("PUT", `/v1/sources/${names[role]}`, settings));
  }
  const reading = (key) => ({ key, version: "v1", value: 1 });
  await ok(api("POST", `/v1/sources/${names.source}/observations`, reading("limit")));
  const push = JSON.stringify(PUSH);
  await ok(api("POST", `/v1/webhooks/${names.github}`, push, { headers: signed(push) }));
  const pin = (key, more) => ({ key, generation: 1, ...more });
  const draft = (id, ...dependencies) => ({
    id,
    kind: "plan",
    payload: id,
    dependencies,
    completeness: "observed",
  });
  await post("/batch", {
    observations: ["policy", "order", "moved"].map(reading),
    artifacts: [
      draft("base", pin("order")),
      draft("plan", pin("policy"), pin("limit", { source: names.source }), {
        artifact: "base",
        revision: 1,
      }),
      draft("old", pin("moved")),
    ],
  });
  await post("/observations", { ...reading("moved"), version: "v2", expectedGeneration: 1 });
  await ok(api("PUT", `${base}/settings`, { maxEvidenceAgeMs: 300_000 }));

  /** A plan on a new reading of the protected fact, since no older one gets a send after a commit. */
  async function planToFence(...unprotected) {
    const account = { key: "account", version: crypto.randomUUID(), value: 1, overwrite: true };
    const { generation } = (await post("/observations", account)).observation;
    const id = crypto.randomUUID();
    await post(
      "/artifacts",
      draft(id, pin("account", { generation }), ...unprotected.map((key) => pin(key))),
    );
    return id;
  }

  async function fenced(adapter, ...unprotected) {
    const terms = { assurance: "fenced", ttlMs: HOUR_MS, precondition: { adapter, token: TOKEN } };
    const {
      id: leaseId,
      closureDigest,
      effectDigest,
      target,
      operation,
      issuedAt,
    } = await lease(await planToFence(...unprotected), terms);
    const bound = { leaseId, closureDigest, effectDigest, target, operation };
    const evidence = { authority: "shop", observedAt: issuedAt, ...bound };
    return { leaseId, body: { effect: EFFECT.effect, token: TOKEN, evidence } };
  }
  return {
    names,
    base,
    post,
    fenced,
    planToFence,
    lease: () => lease("plan"),
    /** Asks as the admin, so that the operator's key may approve. */
    async approval() {
      const id = crypto.randomUUID();
      await ok(api("POST", `${base}/artifacts`, draft(id, pin("order"))));
      const asking = { artifact: { id, revision: 1 }, ...EFFECT, effect: { pay: id } };
      return (await ok(api("POST", `${base}/approvals`, asking))).approval;
    },
    async attempt(adapter = "client") {
      const { leaseId, body } = await fenced(adapter);
      const step = adapter === "client" ? "prepare" : "execute";
      return (await post(`/leases/${leaseId}/${step}`, body)).attempt;
    },
  };
}
