import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { verifyAttestation, verifyReceipt } from "#client/index.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { agentFor, recipe, recipeFile } from "#test/support/recipes.ts";
import { sharedService } from "#test/support/service.ts";
import { durableTarget } from "#test/support/targets.ts";

const SECRET = "sk-4e1f9a07c3";
const CREDENTIAL = `Bearer ${SECRET}`;
const data = mkdtempSync(join(tmpdir(), "stillholds-test-ordinary-"));
afterAll(() => rmSync(data, { recursive: true, force: true, maxRetries: 5 }));
const service = sharedService({
  data,
  args: ["--allow-private-urls", "--cron-every", "1d"],
  env: Object.fromEntries(
    ["STRIPE", "GITHUB", "KUBERNETES"].map((name) => [`STILLHOLDS_TARGET_${name}`, CREDENTIAL]),
  ),
});

const json = (status, body) => ({ status, body: JSON.stringify(body) });
const codeOf = (pending) =>
  pending.then(
    (answer) => answer.code ?? answer.state,
    (error) => error.code,
  );

/** An API behind a credential. `api.next` stands in front of it for one request. */
async function mock(name, handle, changes = {}) {
  const api = await startOrigin({
    "*": (request, response) => {
      const next = api.next ?? ((pass) => pass());
      api.next = undefined;
      const pass = () =>
        request.headers.authorization === CREDENTIAL ? handle(request) : json(401);
      return next(pass, () => void response.destroy(), request);
    },
  });
  onTestFinished(api.close);
  const adapter = { ...recipe(name, api.url), ...changes };
  return Object.assign(api, { adapter, agent: await agentFor(service, adapter) });
}
const loseAnswer = (pass, drop) => pass() && drop();

/** As Stripe's manual has it: the first answer under a key is stored, and other parameters are an error. */
async function stripe(changes) {
  const [stored, refunds] = [new Map(), []];
  const api = await mock(
    "stripe",
    ({ headers, body }) => {
      const first = stored.get(headers["idempotency-key"]);
      if (first)
        return first.body === body
          ? first.answer
          : json(400, { error: { type: "idempotency_error" } });
      const form = Object.fromEntries(new URLSearchParams(body));
      const answer =
        form.amount > 5000
          ? json(400, { error: { code: "amount_too_large" } })
          : json(200, { id: `re_${refunds.push(form)}`, status: "succeeded" });
      stored.set(headers["idempotency-key"], { body, answer });
      return answer;
    },
    changes,
  );
  const { run, lineage } = await api.agent.plan({ charge: "v1", policy: "v1" });
  const effect = { charge: "ch_1", cents: 2500 };
  const terms = { target: `${api.url}/v1/refunds`, effect, token: "v1", onceKey: "refund" };
  return Object.assign(api, {
    refunds,
    lineage,
    effect,
    run: (more) => run({ ...terms, ...more }),
    resend: ({ attempt }) => lineage.attempts.recover(attempt, { resend: { effect, token: "v1" } }),
  });
}

describe("the Stripe recipe", () => {
  test("a lost answer is sent again under its key: one refund, and an attestation", async () => {
    const api = await stripe();
    api.next = loseAnswer;
    const lost = await api.run();
    expect([lost.state, await codeOf(api.run())]).toEqual(["indeterminate", "effect_already_used"]);
    const done = await api.resend(lost);
    expect(done).toMatchObject({ receipt: undefined, result: { status: "succeeded" } });
    expect(api.refunds).toEqual([
      { charge: "ch_1", amount: "2500", "metadata[attempt]": lost.attempt.id },
    ]);
    const keys = await service.stillholds.adapters.signingKeys();
    const { jws } = done.attestation;
    expect((await verifyAttestation(jws, keys, { effect: api.effect })).statement).toMatchObject({
      notFenced: ["ordinary_target", "partial_coverage"],
      commitId: "re_1",
      enforced: [],
      gateChecked: [{ key: "charge" }, { key: "policy" }],
    });
    expect((await verifyAttestation(jws, keys, { effect: 1 })).code).toBe("effect_mismatch");
    expect((await verifyReceipt(jws, keys)).code).toBe("not_a_receipt");
    const retyped = Buffer.from(
      Buffer.from(jws.split(".")[0], "base64url").toString().replace("attestation", "receipt"),
    ).toString("base64url");
    expect((await verifyReceipt(jws.replace(/^[^.]+/, retyped), keys)).code).toBe("bad_signature");
  });

  test("an attestation names a hundred facts, and counts the rest", async () => {
    const api = await stripe();
    const facts = Array.from({ length: 102 }, (_, index) => [`fact-${100 + index}`, "v1"]);
    const { run } = await api.agent.plan(Object.fromEntries(facts));
    const done = await run({ target: `${api.url}/v1/refunds`, effect: api.effect, token: "v1" });
    expect(done.attestation.statement).toMatchObject({
      gateChecked: facts.slice(0, 100).map(([key]) => ({ key })),
      gateCheckedCount: 102,
    });
  });

  test("a refusal of the only send frees the onceKey, and the next try has a new key", async () => {
    const api = await stripe();
    expect(await api.run({ effect: { charge: "ch_1", cents: 9000 } })).toMatchObject({
      attempt: { state: "not_committed", outcome: { reason: "rejected" } },
      result: { httpStatus: 400, code: "amount_too_large" },
    });
    expect([await codeOf(api.run()), api.refunds.length]).toEqual(["committed", 1]);
  });

  test("a refusal after a send of unknown fate is indeterminate, and frees nothing", async () => {
    const api = await stripe();
    api.next = loseAnswer;
    const lost = await api.run();
    api.next = () => json(429);
    expect((await api.resend(lost)).attempt).toMatchObject({ state: "indeterminate", status: 429 });
    expect(await codeOf(api.run())).toBe("effect_already_used");
    expect([(await api.resend(lost)).state, api.refunds.length]).toEqual(["committed", 1]);
  });

  const register = (changes) => (api) =>
    service.stillholds.adapters.put(api.agent.name, { ...api.adapter, ...changes(api.adapter) });
  test.each([
    ["a fact has changed", {}, (api) => api.lineage.facts.set("policy", { value: "v2" })],
    ["the target may have forgotten the key", { remembersForMs: 30_000 }],
    ["the target does not deduplicate", { replay: "one_shot" }],
    [
      "the key would go elsewhere",
      {},
      register(({ request }) => ({ request: { ...request, headers: {} } })),
    ],
    [
      "the adapter has become one of the wire profile",
      {},
      register(() => ({ request: undefined, answers: undefined })),
    ],
  ])("nothing more reaches the target once %s", async (_, changes, change) => {
    const api = await stripe(changes);
    api.next = loseAnswer;
    const lost = await api.run();
    await change?.(api);
    await api.resend(lost).catch((error) => expect(error.code).toBe("precondition_refused"));
    const { state } = await api.lineage.attempts.get(lost.attempt);
    expect([state, api.requests.length]).toEqual(["indeterminate", 1]);
  });

  test.each([
    ["unexpected_status", json(500)],
    ["unexpected_status", json(409)],
    ["unexpected_status", json(202, { id: "re_9" })],
    ["unbound_answer", { body: "<h1>Sign in</h1>" }],
    ["redirect", { status: 307, headers: { location: "/v1/refunds" } }],
  ])("an answer that is not listed is indeterminate: %s", async (cause, answer) => {
    const api = await stripe();
    api.next = () => answer;
    expect((await api.run()).attempt).toMatchObject({ state: "indeterminate", cause });
    expect(api.requests).toHaveLength(1);
  });

  test("a value stays in its field, and what does not fit is refused before a lease", async () => {
    const api = await stripe();
    expect(await codeOf(api.run({ effect: { charge: "ch_1" } }))).toBe("precondition_refused");
    expect(await codeOf(api.run({ operation: "look" }))).toBe("precondition_refused");
    await api.run({ effect: { charge: "ch_1&amount=1 +é", cents: 2 } });
    expect(api.refunds).toMatchObject([{ charge: "ch_1&amount=1 +é", amount: "2" }]);
  });

  test("a credential that the target repeats is in no answer, log or store", async () => {
    const api = await stripe();
    const repeats = (status) => () =>
      json(status, {
        id: SECRET,
        status: { sent: CREDENTIAL },
        error: { code: `bad key ${SECRET}` },
        more: SECRET,
      });
    api.next = repeats(401);
    const answers = [await api.run()];
    api.next = repeats(200);
    answers.push(await api.run());
    api.next = () => json(200, { id: "re_1", status: SECRET, more: SECRET });
    answers.push(await api.resend(answers[1]));
    expect(answers.map(({ state }) => state)).toEqual([
      "not_committed",
      "indeterminate",
      "committed",
    ]);
    answers.push(await service.stillholds.operations.explain(answers[2].attempt.decisionId));
    answers.push(await service.stillholds.adapters.get(api.agent.name));
    const stores = readdirSync(data, { recursive: true })
      .map((name) => join(data, name))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
      .map((path) => readFileSync(path, "latin1"));
    expect(stores.join()).toContain(answers[2].attempt.id);
    const all = [JSON.stringify(answers), service.output(), ...stores];
    expect(all.filter((text) => text.includes(SECRET))).toHaveLength(0);
  });

  test("from the command line: record what a person found, and verify the attestation", async () => {
    const api = await stripe({ replay: "one_shot" });
    api.next = loseAnswer;
    const { attempt } = await api.run();
    const run = (args, env) => cli(args, { env: { ...service.env, ...env } });
    const which = [attempt.id, "--lineage", api.lineage.name];
    expect(await run(["attempts", "recover", ...which])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("attempts record"),
    });
    const record = ["attempts", "record", ...which, "--committed", "re_1"];
    expect((await run(record)).stderr).toContain(`adapter:${api.agent.name}`);
    const scopes = ["read", `adapter:${api.agent.name}`];
    const clerk = await service.stillholds.keys.create({ name: "clerk", scopes });
    expect((await run(record, { STILLHOLDS_KEY: clerk.key })).code).toBe(0);

    const [file, keys] = ["attestation", "keys"].map((name) => join(tempFolder(), name));
    const { stdout: saved } = await run(["attestation", "get", ...which]);
    writeFileSync(file, saved);
    writeFileSync(keys, JSON.stringify(await service.stillholds.adapters.signingKeys()));
    const verify = (kind) => cli([kind, "verify", file, "--keys", keys]);
    const valid = await verify("attestation");
    expect(valid.code).toBe(0);
    expect(valid.stdout).toMatch(/enforced +no facts\n +gate only +charge, policy\n/);
    expect(valid.stdout).toContain(`key ${clerk.id}`);
    expect(await verify("receipt")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("not_a_receipt"),
    });
    writeFileSync(file, saved.replace('"policy"', '"other"'));
    expect((await verify("attestation")).code).toBe(1);
    expect((await run(["explain", attempt.decisionId])).stdout).toMatch(
      /gate only +charge, policy/,
    );
  });
});

test("the GitHub recipe merges only the head that the plan read", async () => {
  const pull = { head: "a".repeat(40), merges: 0 };
  const api = await mock("github", ({ method, path, headers, body }) => {
    if (!headers["user-agent"]) return json(403);
    if (`${method} ${path}` !== "PUT /repos/acme/shop/pulls/7/merge") return json(404);
    if (JSON.parse(body).sha !== pull.head) return json(409, { message: "The head has moved." });
    pull.merges++;
    return json(200, { merged: true, sha: "c".repeat(40) });
  });
  const merge = async (more) => {
    const { run } = await api.agent.plan({ "head:7": pull.head });
    const target = `${api.url}/repos/acme/shop/pulls/7/merge`;
    return run({ target, effect: { number: 7 }, token: pull.head, ...more });
  };
  const push = () => Object.assign(pull, { head: "b".repeat(40) });
  expect((await merge({ meanwhile: push })).attempt.outcome.reason).toBe("token_moved");
  expect(await codeOf(merge({ effect: { number: 8 } }))).toBe("target_not_listed");
  expect((await merge()).attestation.statement).toMatchObject({
    notFenced: ["ordinary_target", "not_deduplicated"],
    commitId: "c".repeat(40),
    enforced: [{ key: "head:7" }],
    gateCheckedCount: 0,
  });
  expect([pull.merges, api.requests.length]).toEqual([1, 2]);
});

describe("a token that is a fact's version", () => {
  const [reviewed, pushed] = ["a", "b"].map((digit) => digit.repeat(40));
  async function merging() {
    const api = await mock("github", () => json(200, { merged: true, sha: "c".repeat(40) }));
    const terms = { target: `${api.url}/repos/acme/shop/pulls/7/merge`, effect: { number: 7 } };
    return { api, terms, ...(await api.agent.plan({ "head:7": reviewed })) };
  }

  test("must be the pinned one, though nobody has observed the push", async () => {
    const { api, terms, run, lineage } = await merging();
    const denial = await run({ ...terms, token: pushed });
    expect(denial).toMatchObject({
      code: "lease_stale",
      detail: expect.stringContaining("not the precondition's token"),
      changed: [{ key: "head:7", pinnedVersion: reviewed }],
    });
    const precondition = { adapter: api.agent.name, token: pushed, protects: [] };
    expect(await codeOf(run({ ...terms, token: pushed, precondition }))).toBe("lease_stale");
    const explained = await service.stillholds.operations.explain(denial.decisionId);
    expect([JSON.stringify(explained).includes(pushed), api.requests]).toEqual([false, []]);

    const reads = lineage.track();
    await reads.observe("head:7", () => ({ version: pushed, value: { title: "Tea" } }), {
      fields: ["/title"],
    });
    const artifact = await reads.publish({ id: "narrow", kind: "plan", payload: {} });
    expect(await codeOf(run({ ...terms, artifact, token: reviewed }))).toBe("committed");
  });

  test("is checked for a lease that is older than the setting", async () => {
    const { api, terms, run } = await merging();
    const register = (adapter) => service.stillholds.adapters.put(api.agent.name, adapter);
    const protects = [{ key: "head:7" }];
    await register({ ...api.adapter, targets: [{ url: terms.target, protects }] });
    const sent = run({ ...terms, token: pushed, meanwhile: () => register(api.adapter) });
    expect([await codeOf(sent), api.requests]).toEqual(["precondition_refused", []]);
  });
});

test("the Kubernetes recipe scales only the resourceVersion that the plan read", async () => {
  const web = { version: 100, replicas: 1 };
  const api = await mock("kubernetes", ({ method, headers, body }) => {
    if (`${method} ${headers["content-type"]}` !== "PATCH application/merge-patch+json")
      return json(415);
    const { metadata, spec } = JSON.parse(body);
    if (metadata.resourceVersion !== String(web.version)) return json(409, { reason: "Conflict" });
    Object.assign(web, { version: web.version + 1, replicas: spec.replicas });
    return json(200, {
      metadata: { resourceVersion: String(web.version) },
      notes: "x".repeat(200_000),
    });
  });
  const planned = async () => {
    const token = String(web.version);
    const { run } = await api.agent.plan({ "deployment:web": token });
    const target = `${api.url}/apis/apps/v1/namespaces/shop/deployments/web`;
    return (more) => run({ target, effect: { name: "web", replicas: 3 }, token, ...more });
  };
  const old = await planned();
  expect(await codeOf(old({ token: "0" }))).toBe("weak_token");
  expect(await codeOf(old({ meanwhile: () => web.version++ }))).toBe("not_committed");
  // The agent cannot carry the old plan over to the new version.
  expect(await codeOf(old({ token: "101" }))).toBe("artifact_stale");
  expect((await (await planned())()).result).toEqual({ httpStatus: 200, resourceVersion: "102" });
  expect([web.replicas, api.requests.length]).toEqual([3, 2]);
});

test("a target of the wire profile takes a URL template, and rules can name it", async () => {
  const shop = await durableTarget();
  onTestFinished(shop.close);
  for (const blank of ["{effect.id}", "*"]) {
    const order = await shop.newOrder();
    const id = order.url.split("/").at(-1);
    const url = order.url.replace(id, blank);
    const targets = [{ url, protects: [{ key: "order:", keySuffixFrom: "id" }] }];
    const agent = await agentFor(service, {
      runsIn: "service",
      replay: "deduplicated",
      operation: "refund",
      targets,
    });
    const rule = {
      match: { target: url, prefixes: [agent.name] },
      require: { approvals: 1 },
      mode: "shadow",
    };
    await service.stillholds.rules.put(agent.name, rule);
    const { run } = await agent.plan({ [`order:${id}`]: "41" });
    const terms = { target: order.url, effect: { id, amount: 1 }, token: '"41"' };
    expect(await codeOf(run({ ...terms, target: `${order.url}/more` }))).toBe("target_not_listed");
    expect(await run(terms)).toMatchObject({
      receipt: { statement: { target: order.url, protects: [{ key: `order:${id}` }] } },
      wouldDeny: [{ rule: agent.name }],
    });
    expect(await order.effects()).toBe(1);
  }
});

test("adapters apply registers a file, takes back what list prints, and names a mistake", async () => {
  const run = (...args) => cli(["adapters", ...args], { env: service.env });
  const file = join(tempFolder(), "adapters");
  const text = readFileSync(recipeFile("github"), "utf8");
  writeFileSync(file, text.replace('"{token}"', "{token}"));
  expect(await run("apply", file)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/adapter github: .*needs quotes/),
  });
  writeFileSync(file, text.replace("https://api.github.com", "http://127.0.0.1:9"));
  expect((await run("apply", file)).stdout).toContain("PUT http://127.0.0.1:9/repos/acme");
  const { adapters } = JSON.parse((await run("--json")).stdout);
  writeFileSync(file, JSON.stringify({ adapters }));
  expect((await run("apply", file, "--dry-run")).code).toBe(0);
  expect([(await run("remove", "github")).code, (await run("remove", "github")).code]).toEqual([
    0, 2,
  ]);
});
