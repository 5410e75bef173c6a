import { randomUUID } from "node:crypto";
import { executeFenced, Stillholds } from "#client/index.ts";
import { startOrigin } from "./origin.ts";

export const CREDENTIAL = "Bearer credential-5c1e9d";
export const SERVE = {
  args: ["--allow-private-urls", "--cron-every", "1d"],
  env: { STILLHOLDS_TARGET_SHOP: CREDENTIAL },
};
export const effect = { amount: 25, note: "effect-7b20aa" };

/** The network in front of a real target. Each order's `link` decides what happens to a request. */
export async function startNetwork() {
  const orders = new Map();
  const origin = await startOrigin({
    "*": ({ path, headers, body }, response) => {
      const order = orders.get(path);
      if (!order || headers.authorization !== CREDENTIAL) return { status: 401 };
      order.seen.push(JSON.parse(body).action);
      const pass = async () => {
        const { host: _, ...rest } = headers;
        const answer = await fetch(order.url, { method: "POST", headers: rest, body });
        return { status: answer.status, body: await answer.text() };
      };
      const link = order.link ?? ((through) => through());
      order.link = undefined;
      return link(pass, () => void response.destroy());
    },
  });
  return {
    ...origin,
    connect(order) {
      const { pathname } = new URL(order.url);
      orders.set(pathname, Object.assign(order, { seen: [], target: origin.url + pathname }));
      return order;
    },
  };
}

export const loseAnswer = (pass, drop) => pass().then(drop);
export const loseRequest = (_, drop) => drop();

/** An order at ETag "41", a plan on it, an adapter, and an agent with the least that it needs. */
export async function refundCase(service, order, runsIn, { facts = [], adapter = {} } = {}) {
  const name = `shop-${randomUUID()}`;
  const admin = service.stillholds.lineage(name);
  const register = (changes) =>
    service.stillholds.adapters.put(name, {
      runsIn,
      replay: "deduplicated",
      targets: [{ url: order.target, protects: [{ key: "order" }] }],
      timeoutMs: 30_000,
      ...(runsIn === "service" && { secretHeaders: { Authorization: "STILLHOLDS_TARGET_SHOP" } }),
      ...adapter,
      ...changes,
    });
  await register();
  async function replan() {
    const reads = admin.track();
    for (const key of ["order", ...facts])
      await reads.observe(key, () => ({ version: "a", value: 1 }));
    return reads.publish({ id: "plan", kind: "plan", payload: {} });
  }
  const artifact = await replan();

  const witness = runsIn === "client" ? [`adapter:${name}`] : [];
  const scopes = ["read", "gate", "authority:shop", ...witness];
  const key = await service.stillholds.keys.create({ name: "agent", scopes });
  const clientOf = (options) =>
    new Stillholds({ url: service.url, key: key.key, timeoutMs: 60_000, ...options }).lineage(name);
  const lineage = clientOf();
  const http = { urls: [order.target], headers: { authorization: CREDENTIAL }, timeoutMs: 30_000 };
  const via = runsIn === "client" ? http : undefined;
  const token = order.token ?? '"41"';
  const terms = {
    artifact,
    effect,
    target: order.target,
    operation: "refund",
    ttlMs: 600_000,
    precondition: { adapter: name, token },
  };
  const proof = (lease) => ({ effect, token, evidence: lineage.leases.evidence(lease, "shop") });
  await admin.configure({ maxEvidenceAgeMs: 60_000 });
  return {
    name,
    order,
    admin,
    key,
    lineage,
    clientOf,
    via,
    register,
    replan,
    terms,
    proof,
    lease: async (more) =>
      (await lineage.leases.acquire({ ...terms, assurance: "fenced", ...more })).lease,
    execute: (lease, more) =>
      lineage.attempts.execute(lease, { ...proof(lease), ...more }, { via }),
    run: (more, options) =>
      executeFenced(
        lineage,
        { ...terms, authority: "shop", reread: () => ({ token }), ...more },
        { via, ...options },
      ),
    recover: ({ attempt }, resend = { effect, token }) =>
      lineage.attempts.recover(attempt, { via, resend: resend || undefined }),
    async events() {
      const types = [];
      for await (const { type } of admin.history()) types.push(type);
      return types.filter((type) => type.startsWith("attempt."));
    },
  };
}
