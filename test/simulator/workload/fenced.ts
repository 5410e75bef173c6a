import { createPrivateKey, createPublicKey } from "node:crypto";
import { offerPrecondition } from "#core/fencing/binding.ts";
import { adapterInput, withDefaults } from "#core/fencing/registration.ts";
import { strictHttpAdapter } from "#shared/fence-client/http-adapter.ts";
import { carryOut } from "#shared/fence-client/run.ts";
import * as effects from "#worker/fencing/effects.ts";
import { KEY_MEMORY_MS } from "../world/ordinary-target.ts";
import { TARGET_URL } from "../world/target.ts";
import { approve, ask, wantsApproval } from "./acts.ts";
import { deleteLineage } from "./backups.ts";
import { AGENT, APPROVERS, nameOf } from "./client.ts";
import { disturbFact, latestReading, mendFact } from "./facts.ts";
import { acquire, evidenceFor, gate } from "./gates.ts";
import { anyPlan, publishOn } from "./plans.ts";

const protects = [{ key: "a" }, { source: "s0", key: "a" }];
const adapter = (name, runsIn, replay) => ({
  name,
  ...withDefaults({ runsIn, replay, targets: [{ url: TARGET_URL, protects }], timeoutMs: 2000 }),
});
const ordinary = (name, headers, { facts = protects, token } = {}) => ({
  name,
  ...withDefaults(
    adapterInput.parse({
      runsIn: "service",
      operation: "refund",
      replay: headers["Idempotency-Key"] ? "deduplicated" : "one_shot",
      remembersForMs: KEY_MEMORY_MS,
      timeoutMs: 2000,
      targets: [
        { url: TARGET_URL, protects: Object.values(headers).includes("{token}") ? facts : [] },
      ],
      // The target only logs the id in the body.
      request: {
        method: "PUT",
        token,
        headers,
        json: { action: "execute", attemptId: "{idempotencyKey}", effect: "{effect}" },
      },
      answers: { committed: [200], moved: [412], refused: [400, 429], commitId: "/id" },
    }),
  ),
});
const [IF_MATCH, KEY] = [{ "If-Match": "{token}" }, { "Idempotency-Key": "{idempotencyKey}" }];
const VERSION = { Version: "{token}" };
const WIRE = ["hosted", "hosted", "local", "local", "once"];
export const ORDINARY = ["conditional", "keyed", "keyed", "both", "versioned"];
export const ADAPTERS = {
  conditional: ordinary("conditional", IF_MATCH),
  keyed: ordinary("keyed", KEY),
  both: ordinary("both", { ...IF_MATCH, ...KEY }),
  versioned: ordinary("versioned", VERSION, {
    facts: protects.map((fact) => ({ ...fact, versionIsToken: true })),
    token: "text",
  }),
  hosted: adapter("hosted", "service", "deduplicated"),
  local: adapter("local", "client", "deduplicated"),
  once: adapter("once", "service", "one_shot"),
};
const witnessed = ["local", ...ORDINARY].map((name) => `adapter:${name}`);
export const WITNESS = { ...AGENT, id: "witness", scopes: [...AGENT.scopes, ...witnessed] };

/** An Ed25519 key in PKCS #8 whose 32 secret bytes are all zero. */
const keyBytes = Buffer.from(`302e020100300506032b657004220420${"00".repeat(32)}`, "hex");
const privateKey = await crypto.subtle.importKey("pkcs8", keyBytes, "Ed25519", false, ["sign"]);
export const PUBLIC_KEY = createPublicKey(
  createPrivateKey({ key: keyBytes, format: "der", type: "pkcs8" }),
);

/** Runs the Worker's side of a call, and notes in the log each time that it lets the effect out. */
export function fenced(client, call, { plan, lease, effect, token }, work, caller = WITNESS) {
  const { scheduler, clock, target, random } = client.world;
  const { lineage: owner, artifact } = plan;
  const input = { leaseId: lease.id, effect, token, adapter: lease.precondition.adapter };
  return client.persist({ owner, call, input, artifact }, (operation) => {
    const fetch = (url, init) => {
      const { action, attemptId } = JSON.parse(init.body);
      if (action === "execute") operation.sent = [...(operation.sent ?? []), attemptId];
      return target.fetch(url, init);
    };
    const { abortAfter, sleep } = scheduler;
    const ports = {
      lineage: nameOf(owner),
      caller,
      call: client.rpc(owner, caller),
      findAdapter: async (name) => ADAPTERS[name],
      attemptInHistory: async () => undefined,
      secret: () => undefined,
      signingKey: async () => ({ kid: "simulated", privateKey }),
      outbound: { fetch, allowPrivate: false },
      abortAfter,
      sleep,
      now: clock.now,
      randomHex: random.hex,
    };
    /** What an agent does with an order when the adapter runs in the client. */
    const obey = (order) => {
      if (!order.attempt) return order;
      const http = strictHttpAdapter({ urls: [TARGET_URL] }, { fetch, abortAfter });
      const record = (report) => effects.recordResult(ports, order.attempt.id, report);
      return carryOut(order, http, { effect, token }, record);
    };
    return work(ports, obey);
  });
}

async function execute(client, held) {
  const { lease, effect, token } = held;
  const input = { effect, token, evidence: evidenceFor(client, lease) };
  const named = { [client.random.pick(["callId", "idempotencyKey"])]: client.unique("call") };
  const hosted = lease.precondition.runsIn === "service";
  const diesAfterPreparing = !hosted && client.random.chance(0.25);
  const call = hosted ? "execute" : "prepare";
  const { answer } = await fenced(client, call, held, async (ports, obey) => {
    if (hosted) return effects.execute(ports, lease.id, input);
    const order = await effects.prepare(ports, lease.id, { ...input, ...named });
    return diesAfterPreparing ? order : obey(order);
  });
  if (!answer?.attempt) return;
  held.attempt = answer.attempt;
  if (!answer.attempt.outcome) client.attempts.push(held);
}

export async function runFenced(client, adapters = WIRE, terms = {}) {
  const { random, world } = client;
  const lineage = random.pick(world.lineages);
  const covered = [lineage, "source/s0"].map((owner) => ({ owner, key: "a" }));
  const plan = random.chance(0.3)
    ? anyPlan(client)
    : await publishOn(client, lineage, covered.slice(random.between(0, 1)));
  if (!plan) return;
  const reading = latestReading(client, covered[1]);
  await sendFenced(client, plan, adapters, terms);
  const deletes = world.features.has("deletion") && random.chance(0.3);
  if (deletes && (await deleteLineage(client, lineage))) {
    // The source's fact outlives the lineage, and so must what the send showed of it.
    const [, shared] = covered;
    await mendFact(client, shared);
    const old = world.features.has("narrow") && { reading, narrowing: { fields: ["/owner"] } };
    const again = await publishOn(client, lineage, [{ ...shared, ...old }]);
    if (again) await sendFenced(client, again, adapters, terms);
    return;
  }
  // The caller chooses the token, so it can try the same plan against the record's next version.
  if (random.chance(0.5)) await sendFenced(client, plan, adapters, terms);
}

async function sendFenced(client, plan, adapters, terms) {
  const { random, world } = client;
  const etag = world.target.etag();
  const effect = { refund: client.unique("secret-r") };
  if (wantsApproval(client)) {
    const one = { plan, effect };
    await ask(client, one);
    for (const approver of APPROVERS) if (random.chance(0.85)) await approve(client, one, approver);
  }
  const registration = ADAPTERS[random.pick(adapters)];
  // Where the token must be a pinned version, the agent tries one of those, or else the newest tag.
  const pinned =
    registration === ADAPTERS.versioned && random.chance(0.5) && random.pick(plan.facts);
  const token = pinned?.version ?? etag;
  const use = { lineage: nameOf(plan.lineage), target: TARGET_URL, operation: "refund", effect };
  const precondition = offerPrecondition({ token }, registration, use);
  const held = await acquire(client, plan, { assurance: "fenced", effect, precondition, ...terms });
  if (!held) return;
  held.token = token;
  if (random.chance(0.1)) await gate(client, held);
  if (random.chance(0.1)) world.target.move();
  await Promise.all(Array.from({ length: random.pick([1, 1, 2]) }, () => execute(client, held)));
  if (!held.attempt || held.attempt.outcome) return;
  if (random.chance(0.2)) await reportWithoutScope(client, held);
  if (plan.facts[0] && random.chance(0.4)) await disturbFact(client, plan.facts[0]);
  if (random.chance(0.7)) await recoverAttempt(client, held);
}

/** A key that speaks for no adapter says that the effect has committed. */
function reportWithoutScope(client, held) {
  const { id, requestDigest, effectDigest } = held.attempt;
  const report = {
    outcome: "committed",
    commitId: "x",
    attemptId: id,
    requestDigest,
    effectDigest,
  };
  return fenced(client, "result", held, (ports) => effects.recordResult(ports, id, report), AGENT);
}

export async function recoverAttempt(client, held = client.recent(client.attempts)) {
  if (!held) return;
  const { attempt, effect, token } = held;
  const payload = client.random.chance(0.75) ? { effect, token } : {};
  const { answer } = await fenced(client, "recoverAttempt", held, async (ports, obey) =>
    obey(await effects.recover(ports, attempt.id, payload)),
  );
  if (answer?.attempt.outcome) client.attempts = client.attempts.filter((other) => other !== held);
}
