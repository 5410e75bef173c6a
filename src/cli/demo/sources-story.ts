import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Stillholds } from "#client/index.ts";
import { signStandard } from "#shared/signatures.ts";
import type { Stage } from "./narrator.ts";

const CRON_POLL_MS = 100;
const CRON_POLLS = 600;
const REFUND = { effect: { cents: 8000 }, target: "payments", operation: "refund" };

/** A signed webhook stops plans in two lineages, and Cron stops one whose page has changed. */
export async function sourcesStory(stage: Stage): Promise<void> {
  await webhookStory(stage);
  let days = 30;
  const site = createServer((_, response) => {
    response.setHeader("content-type", "text/html");
    response.end(`<main>Returns within ${days} days</main><footer>${Date.now()}</footer>`);
  }).listen(0, "127.0.0.1");
  try {
    await once(site, "listening");
    const address = site.address();
    const url = `http://127.0.0.1:${typeof address === "object" ? address?.port : 0}/terms`;
    await pageStory(stage, url, () => {
      days = 14;
    });
  } finally {
    site.close().closeAllConnections();
  }
}

async function webhookStory(stage: Stage): Promise<void> {
  const { stillholds, narrator } = stage;
  narrator.step(
    "Two lineages plan refunds on one shared policy. A signed webhook lowers the limit",
  );
  const policy = stillholds.source("refund-policy");
  const { webhookSecret = "" } = await policy.put({ kind: "push" });
  const send = async (version: string, value: number, tamper = "") => {
    const data = { key: "limit", version, value };
    const body = JSON.stringify({ type: "observation", timestamp: new Date().toISOString(), data });
    const headers = signStandard([webhookSecret], `msg_${version}`, Date.now(), body);
    const response = await fetch(policy.webhookUrl, {
      method: "POST",
      headers,
      body: body + tamper,
    });
    await response.arrayBuffer();
    return response.status;
  };
  await send("v1", 10_000);
  const plans = await Promise.all(
    ["order-1", "order-2"].map((name) => plan(stillholds, name, policy.name, "limit")),
  );
  const forged = await send("v2", 5000, " ");
  narrator.show("webhook", `altered on the way: ${forged}`, forged, 401);
  for (const one of plans) await showLease(stage, one, "valid");
  const genuine = await send("v2", 5000);
  narrator.show("webhook", `genuine: ${genuine}, so every lineage knows`, genuine, 200);
  for (const one of plans) await showLease(stage, one, "lease_stale");
}

async function pageStory(stage: Stage, url: string, editPage: () => void): Promise<void> {
  const { stillholds, narrator } = stage;
  narrator.step(
    "A plan rests on a web page, which Cron watches. First the footer changes, then the terms",
  );
  const terms = stillholds.source("terms");
  await terms.put({ kind: "url", url, predicate: "url_content", selector: "main", everyMs: 1000 });
  const refund = await plan(stillholds, "order-3", terms.name, "content");
  const { changed } = await terms.refresh();
  narrator.show("page", `another footer; changed: ${changed}`, changed, false);
  await showLease(stage, refund, "valid");
  editPage();
  const generation = async () => (await terms.read(["content"]))[0]?.generation;
  for (let poll = 0; poll < CRON_POLLS && (await generation()) === 1; poll++)
    await sleep(CRON_POLL_MS);
  const seen = await generation();
  await terms.settled();
  narrator.show("page", `30 days became 14; Cron found generation ${seen}`, seen, 2);
  await showLease(stage, refund, "lease_stale");
}

async function plan(stillholds: Stillholds, name: string, source: string, key: string) {
  const lineage = stillholds.lineage(name);
  const reads = lineage.track();
  await reads.source(source, key);
  const artifact = await reads.publish({ id: "refund", kind: "plan", payload: REFUND.effect });
  const taken = await lineage.leases.acquire({ artifact, ...REFUND, ttlMs: 600_000 });
  if (!taken.allowed) throw new Error(taken.detail);
  return { lineage, lease: taken.lease };
}

/** Validates a lease that should be good, so as not to use it up, and gates one that should not. */
async function showLease(
  { narrator }: Stage,
  { lineage, lease }: Awaited<ReturnType<typeof plan>>,
  expected: string,
) {
  const { leases, name } = lineage;
  const decision = await (expected === "valid"
    ? leases.validate(lease)
    : leases.gate(lease, { effect: REFUND.effect }));
  if (decision.allowed) narrator.show("lease", `${name}: still valid`, "valid", expected);
  else
    narrator.show(
      "gate",
      `${name}: denied, ${decision.code}: ${decision.detail}`,
      decision.code,
      expected,
    );
}
