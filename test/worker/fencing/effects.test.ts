import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { verifyAttestation, verifyReceipt } from "#client/index.ts";
import { cli, tempFolder } from "#test/support/cli.ts";
import { sharedService } from "#test/support/service.ts";
import {
  CREDENTIAL,
  effect,
  loseAnswer,
  loseRequest,
  refundCase,
  SERVE,
  startNetwork,
} from "#test/support/shop.ts";
import { durableTarget } from "#test/support/targets.ts";

const data = mkdtempSync(join(tmpdir(), "stillholds-test-fencing-"));
afterAll(() => rmSync(data, { recursive: true, force: true, maxRetries: 5 }));
const service = sharedService({ ...SERVE, data });
let target, network;
beforeAll(async () => {
  [target, network] = await Promise.all([durableTarget(), startNetwork()]);
});
afterAll(() => Promise.all([target?.close(), network?.close()]));

const newCase = async (runsIn, options) =>
  refundCase(service, network.connect(await target.newOrder()), runsIn, options);
const codeOf = (pending) =>
  pending.then(
    (answer) => answer.code ?? answer.state,
    (error) => error.code,
  );

describe.each(["service", "client"])("an adapter in the %s", (runsIn) => {
  test("the token matches: one effect, and a receipt that names its witness", async () => {
    const { order, run, lineage, key } = await newCase(runsIn);
    const done = await run({ reference: "ticket-9" });
    expect(done).toMatchObject({ state: "committed", result: { refunded: 25 } });
    expect(await order.effects()).toBe(1);
    const keys = await service.stillholds.adapters.signingKeys();
    const witness = runsIn === "service" ? { kind: "service" } : { kind: "key", keyId: key.id };
    expect(await verifyReceipt(done.receipt.jws, keys, { effect })).toMatchObject({
      valid: true,
      statement: { witness, protects: [{ key: "order" }], reference: "ticket-9" },
    });
    expect(await lineage.attempts.receipt(done.attempt)).toEqual(done.receipt);
    expect(done.attestation).toBeUndefined();
    expect(await codeOf(lineage.attempts.attestation(done.attempt))).toBe("no_attestation");
    expect((await verifyAttestation(done.receipt.jws, keys)).code).toBe("not_an_attestation");
  });

  test("the answer says what a shadow rule would have denied", async () => {
    const { run, name } = await newCase(runsIn);
    const rule = { match: { prefixes: [name] }, require: { approvals: 1 }, mode: "shadow" };
    await service.stillholds.rules.put(name, rule);
    expect(await run()).toMatchObject({
      state: "committed",
      wouldDeny: [{ rule: name, code: "approval_required" }],
    });
  });

  test("the token moved: no effect, and the onceKey is free for a new plan", async () => {
    const { order, run, lineage, terms, replan } = await newCase(runsIn);
    await order.move();
    const done = await run({ onceKey: "refund" });
    expect(done).toMatchObject({
      state: "not_committed",
      attempt: { outcome: { reason: "token_moved" } },
    });
    expect([await order.effects(), await codeOf(lineage.attempts.receipt(done.attempt))]).toEqual([
      0,
      "no_receipt",
    ]);
    const token = '"42"';
    const again = {
      onceKey: "refund",
      precondition: { ...terms.precondition, token },
      reread: () => ({ token }),
    };
    expect(await codeOf(run(again))).toBe("artifact_stale");
    const next = { ...again, artifact: await replan() };
    expect([await codeOf(run(next)), await codeOf(run(next))]).toEqual([
      "committed",
      "effect_already_used",
    ]);
  });

  test.each(["execute", "resolve"])(
    "the answer is lost: recovery by %s gives one effect and one receipt",
    async (action) => {
      const { order, run, recover, events } = await newCase(runsIn);
      order.link = loseAnswer;
      const lost = await run({ onceKey: "refund" });
      expect(lost).toMatchObject({ state: "indeterminate", receipt: undefined });
      expect(await codeOf(run({ onceKey: "refund" }))).toBe("effect_already_used");
      const recovered = await recover(lost, action === "execute" ? undefined : false);
      expect(recovered.attempt).toMatchObject({ id: lost.attempt.id, state: "committed" });
      expect((await recover(lost)).receipt.jws).toBe(recovered.receipt.jws);
      expect([await order.effects(), order.seen]).toEqual([1, ["execute", action]]);
      expect((await events()).filter((type) => type === "attempt.committed")).toHaveLength(1);
    },
  );

  test("the request is lost, a fact changes, and the request arrives after recovery: no effect", async () => {
    const { order, run, recover, admin } = await newCase(runsIn, { facts: ["policy"] });
    let arrive;
    order.link = (pass, drop) => {
      arrive = pass;
      drop();
    };
    const lost = await run();
    await admin.facts.set("policy", { value: 2 });
    expect((await recover(lost)).attempt).toMatchObject({ state: "not_committed", sends: 1 });
    expect(JSON.parse((await arrive()).body)).toMatchObject({ reason: "cancelled" });
    expect([await order.effects(), order.seen]).toEqual([0, ["execute", "resolve"]]);
  });

  test("a bare 412 settles the only send, and nothing after a send of unknown fate", async () => {
    const { order, run, recover, replan } = await newCase(runsIn);
    const bare = () => ({ status: 412 });
    order.link = bare;
    expect((await run()).state).toBe("not_committed");
    order.link = loseAnswer;
    const lost = await run({ artifact: await replan() });
    for (const resend of [undefined, false]) {
      order.link = bare;
      expect((await recover(lost, resend)).state).toBe("indeterminate");
    }
    expect([(await recover(lost)).state, await order.effects()]).toEqual(["committed", 1]);
  });

  test("one plan pays one refund, whatever tokens and onceKeys its agent brings", async () => {
    const { order, run, terms } = await newCase(runsIn);
    const results = [];
    for (const token of ['"41"', '"42"', '"43"']) {
      const precondition = { ...terms.precondition, token };
      results.push(await codeOf(run({ onceKey: token, precondition, reread: () => ({ token }) })));
    }
    expect([results, await order.effects()]).toEqual([
      ["committed", "artifact_stale", "artifact_stale"],
      1,
    ]);
  });

  test("sixteen executes at once: one effect, one attempt, one receipt, no fault", async () => {
    const { order, run, admin, events } = await newCase(runsIn);
    const reread = async () => ({ token: (await fetch(order.url)).headers.get("etag") });
    const all = await Promise.all(
      Array.from({ length: 16 }, () => run({ reread }, { idempotencyKey: "once" })),
    );
    expect(all.map(({ state }) => state)).toEqual(Array(16).fill("committed"));
    expect(new Set(all.map(({ receipt }) => receipt.jws)).size).toBe(1);
    expect([await order.effects(), order.seen]).toEqual([1, ["execute"]]);
    expect(await events()).toEqual(["attempt.prepared", "attempt.committed"]);
    expect((await admin.status()).faulted).toBe(false);
  });

  test("one of two facts is protected: committed, with an attestation and no receipt", async () => {
    const { order, run, lineage } = await newCase(runsIn, { facts: ["policy"] });
    const done = await run();
    expect(done).toMatchObject({
      state: "committed",
      receipt: undefined,
      noReceipt: "partial_coverage",
    });
    expect(done.attempt.precondition).toMatchObject({ coverage: "partial", unprotectedCount: 1 });
    const keys = await service.stillholds.adapters.signingKeys();
    expect(
      (await verifyAttestation(done.attestation.jws, keys, { effect })).statement,
    ).toMatchObject({
      notFenced: ["partial_coverage"],
      enforced: [{ key: "order" }],
      gateChecked: [{ key: "policy" }],
      gateCheckedCount: 1,
    });
    expect((await verifyReceipt(done.attestation.jws, keys)).code).toBe("not_a_receipt");
    expect(await lineage.attempts.attestation(done.attempt)).toEqual(done.attestation);
    expect(await order.effects()).toBe(1);
    await expect(lineage.attempts.receipt(done.attempt)).rejects.toMatchObject({
      code: "no_receipt",
      message: expect.stringContaining("Get its attestation"),
    });
  });

  test("a redirect, a plain 200, or any echoed field wrong or missing: indeterminate", async () => {
    const { order, run, lineage } = await newCase(runsIn);
    const spoil = (name, value) => async (pass) => {
      const { status, body } = await pass();
      return { status, body: JSON.stringify({ ...JSON.parse(body), [name]: value }) };
    };
    const wrong = `sha256:${"0".repeat(64)}`;
    const spoilers = ["profile", "attemptId", "requestDigest", "effectDigest"].flatMap((name) => [
      spoil(name, wrong),
      spoil(name, undefined),
    ]);
    const links = [
      () => ({ status: 307, headers: { location: "/elsewhere" } }),
      () => ({ status: 200, body: '{"id":"re_1","status":"succeeded"}' }),
      spoil("commitId", undefined),
      // The order has moved by now, so these spoil a bound 412.
      ...spoilers,
      ...spoilers.map((link) => async (pass) => {
        await order.run("UPDATE orders SET version = 41");
        return link(pass);
      }),
    ];
    for (const link of links) {
      order.link = link;
      const { state, attempt } = await run();
      expect([state, await codeOf(lineage.attempts.receipt(attempt))]).toEqual([
        "indeterminate",
        "no_receipt",
      ]);
    }
    expect([await order.effects(), network.requestsTo("/elsewhere")]).toEqual([9, []]);
  });

  test("a weak ETag, an unlisted URL or a sibling's evidence: refused, and the lease still works", async () => {
    const { order, run, lease, execute, proof, register, terms, lineage } = await newCase(runsIn);
    const weak = 'W/"41"';
    expect(await codeOf(run({ precondition: { ...terms.precondition, token: weak } }))).toBe(
      "weak_token",
    );
    expect(await codeOf(run({ target: `${order.target}?x` }))).toBe("target_not_listed");

    const [mine, sibling] = [await lease(), await lease()];
    const refusedToken = runsIn === "client" ? "precondition_refused" : "evidence_invalid";
    expect(await codeOf(execute(mine, { token: weak }))).toBe(refusedToken);
    expect(await codeOf(execute(mine, { token: '"42"' }))).toBe("evidence_invalid");
    expect(await codeOf(execute(mine, proof(sibling)))).toBe("evidence_invalid");
    expect(await codeOf(execute(mine, { evidence: undefined }))).toBe("evidence_required");
    expect(await codeOf(execute(mine, { effect: { amount: 26 } }))).toBe("effect_mismatch");
    expect(await codeOf(lineage.leases.gate(mine, { effect }))).toBe("fence_required");
    await register({ targets: [{ url: `${order.target}/other`, protects: [] }] });
    expect(await codeOf(execute(mine))).toBe("target_not_listed");
    await register({ replay: "one_shot" });
    expect(await codeOf(execute(mine))).toBe("precondition_refused");
    expect([await order.effects(), order.seen]).toEqual([0, []]);

    await register();
    expect([await codeOf(execute(mine)), await order.effects()]).toEqual(["committed", 1]);
  });

  test.each(["one_shot", "unknown"])(
    "a %s target is never sent an effect twice, and earns no receipt",
    async (replay) => {
      const { order, run, recover } = await newCase(runsIn, { adapter: { replay } });
      order.link = loseAnswer;
      expect(await recover(await run())).toMatchObject({
        state: "committed",
        noReceipt: "not_deduplicated",
        attestation: { statement: { notFenced: ["not_deduplicated"], replay } },
      });
      expect(order.seen).toEqual(["execute", "resolve"]);
    },
  );

  test("recovery resends a lost request, but never another effect", async () => {
    const { order, run, recover } = await newCase(runsIn);
    order.link = loseRequest;
    const lost = await run();
    expect(await codeOf(recover(lost, { effect: { amount: 99 }, token: '"41"' }))).toBe(
      "effect_mismatch",
    );
    expect((await recover(lost)).attempt).toMatchObject({ state: "committed", sends: 2 });
    expect(await order.effects()).toBe(1);
  });
});

describe("the steps", () => {
  test("preparing again gives the same attempt and no leave to send", async () => {
    const { order, lease, lineage, proof, via } = await newCase("client");
    const mine = await lease();
    expect(await lineage.attempts.find(mine.id)).toBeUndefined();
    const first = await lineage.attempts.prepare(mine, proof(mine));
    const again = await lineage.attempts.prepare(mine, proof(mine));
    expect([first.next, again.next, again.attempt]).toEqual(["send", "none", first.attempt]);
    expect(first.attempt.id).toBe(lineage.attempts.idOf(mine.id));
    await expect(lineage.attempts.send(structuredClone(first), via)).rejects.toThrow("no leave");
    const { report } = await lineage.attempts.send(first, via);
    await expect(lineage.attempts.send(first, via)).rejects.toThrow("no leave");
    const recorded = await lineage.attempts.record(first.attempt, report);
    expect(await lineage.attempts.record(first.attempt, report)).toEqual(recorded);
    expect([recorded.state, order.seen]).toEqual(["committed", ["execute"]]);
  });

  test("a source's fact can be protected, and a change at the source stops a resend", async () => {
    const { order, run, recover, register, admin, name } = await newCase("service");
    await service.stillholds.transport.send({
      method: "PUT",
      path: `/v1/sources/${name}`,
      body: { kind: "push" },
    });
    const write = (version, expectedGeneration) =>
      service.stillholds.transport.post(`/v1/sources/${name}/observations`, {
        key: "order",
        version,
        value: 1,
        expectedGeneration,
      });
    await write("a");
    const reads = admin.track();
    await reads.source(name, "order");
    const artifact = await reads.publish({ id: "shared", kind: "plan", payload: {} });
    const lose = async () => {
      order.link = loseRequest;
      return run({ artifact });
    };
    expect((await lose()).attempt.precondition.coverage).toBe("partial");
    await register({
      targets: [{ url: order.target, protects: [{ source: name, key: "order" }] }],
    });
    const lost = await lose();
    expect(lost.attempt.precondition.coverage).toBe("full");
    await write("b", 1);
    expect([(await recover(lost)).state, await order.effects()]).toEqual(["not_committed", 0]);
  });

  test("if the result cannot be recorded, the error names the attempt to recover", async () => {
    const { order, lease, clientOf, proof, via, recover } = await newCase("client");
    const cut = (url, init) =>
      url.endsWith("/result") ? Promise.reject(new Error("down")) : fetch(url, init);
    const mine = await lease();
    const { attempts } = clientOf({ fetch: cut, retries: 0 });
    const error = await attempts.execute(mine, proof(mine), { via }).catch((thrown) => thrown);
    expect(error.code).toBe("attempt_indeterminate");
    const done = await recover({ attempt: error.problem.attemptId }, false);
    expect([done.state, await order.effects()]).toEqual(["committed", 1]);
  });

  test("an effect that is changed after prepare does not leave", async () => {
    const { order, lease, lineage, proof, via } = await newCase("client");
    const mine = await lease();
    const input = structuredClone(proof(mine));
    const prepared = await lineage.attempts.prepare(mine, input);
    input.effect.amount = 2500;
    expect((await lineage.attempts.send(prepared, via)).report.outcome).toBe("indeterminate");
    expect(order.seen).toEqual([]);
  });

  test("a lost answer to prepare is retried, and the effect still goes out once", async () => {
    const { order, lease, clientOf, proof, via } = await newCase("client");
    let calls = 0;
    const flaky = (url, init) =>
      fetch(url, init).then((answer) => (calls++ ? answer : Promise.reject(new Error("lost"))));
    const mine = await lease();
    const done = await clientOf({ fetch: flaky, baseDelayMs: 1 }).attempts.execute(
      mine,
      proof(mine),
      { via },
    );
    expect([done.state, order.seen]).toEqual(["committed", ["execute"]]);
  });

  test("an adapter of the user's own, with any token, cannot claim another request's commit", async () => {
    const adapter = {
      mechanism: "custom",
      targets: [{ url: "orders table", protects: [{ key: "order" }] }],
    };
    const { run, name, lineage } = await newCase("client", { adapter });
    const answer = ({ id, requestDigest, effectDigest }) => ({
      outcome: "committed",
      commitId: "tx-1",
      attemptId: id,
      requestDigest,
      effectDigest,
    });
    const via = {
      send: async (attempt) => answer({ ...attempt, id: "att_other" }),
      resolve: async (attempt) => answer(attempt),
    };
    const precondition = { adapter: name, token: "row 41" };
    const first = await run(
      { target: "orders table", precondition, reread: () => ({ token: "row 41" }) },
      { via },
    );
    expect(first.attempt).toMatchObject({ state: "indeterminate", cause: "unbound_answer" });
    expect(
      (await lineage.attempts.recover(first.attempt, { via })).receipt.statement.mechanism,
    ).toBe("custom");
  });

  test("two outcomes that contradict withdraw the receipt and fault the lineage", async () => {
    const { run, lineage, admin } = await newCase("client");
    const { id, requestDigest, effectDigest } = (await run()).attempt;
    const refusal = {
      outcome: "not_committed",
      reason: "cancelled",
      attemptId: id,
      requestDigest,
      effectDigest,
    };
    expect(await codeOf(admin.attempts.record(id, refusal))).toBe("forbidden");
    expect(await lineage.attempts.record(id, refusal)).toMatchObject({
      state: "disputed",
      receipt: undefined,
    });
    expect((await admin.status()).fault.cause).toBe("attempt_disputed");
    expect([await codeOf(lineage.attempts.receipt(id)), await codeOf(run())]).toEqual([
      "no_receipt",
      "lineage_faulted",
    ]);
  });

  test("an agent cannot go round an adapter that runs in the service", async () => {
    const { order, lease, lineage, proof, execute, key, admin } = await newCase("service");
    const mine = await lease({ onceKey: "refund" });
    expect(await codeOf(lineage.attempts.prepare(mine, proof(mine)))).toBe("wrong_executor");
    order.link = loseRequest;
    const { attempt } = await execute(mine);
    expect(await codeOf(lineage.attempts.record(attempt, { outcome: "precondition_failed" }))).toBe(
      "forbidden",
    );
    expect(await codeOf(admin.leases.report(mine, "failed_no_effect"))).toBe("outcome_conflict");
    const repeat = await fetch(`${service.url}${lineage.base}/leases/${mine.id}/execute`, {
      method: "POST",
      headers: { authorization: `Bearer ${key.key}` },
      body: JSON.stringify(proof(mine)),
    });
    expect([repeat.status, (await repeat.json()).code, order.seen]).toEqual([
      409,
      "attempt_indeterminate",
      ["execute"],
    ]);
  });

  test("a missing secret is named, and the lease still works", async () => {
    const { lease, execute, register } = await newCase("service");
    const mine = await lease();
    await register({ secretHeaders: { Authorization: "STILLHOLDS_TARGET_UNSET" } });
    await expect(execute(mine)).rejects.toThrow("needs the Worker secret STILLHOLDS_TARGET_UNSET");
    await register();
    expect(await codeOf(execute(mine))).toBe("committed");
  });
});

test("from the command line: find an attempt, recover it, and check its receipt across a rotation", async () => {
  const { order, run, name, events } = await newCase("client");
  order.link = loseAnswer;
  const { id } = (await run()).attempt;
  await events();
  const cwd = tempFolder();
  const stillholds = (...args) => cli(args, { cwd, env: { ...service.env, SHOP: CREDENTIAL } });
  expect((await stillholds("attempts", "list")).stdout).toMatch(
    new RegExp(`${id} .* indeterminate`),
  );

  const { key } = await service.stillholds.keys.create({
    name: "operator",
    scopes: ["admin", `adapter:${name}`],
  });
  const recovery = await cli(
    ["attempts", "recover", id, "--lineage", name, "--credential-env", "SHOP"],
    {
      env: { ...service.env, STILLHOLDS_KEY: key, SHOP: CREDENTIAL },
    },
  );
  expect([recovery.code, recovery.stdout]).toEqual([0, expect.stringContaining(" committed")]);

  writeFileSync(
    join(cwd, "receipt.json"),
    (await stillholds("receipt", "get", id, "--lineage", name)).stdout,
  );
  writeFileSync(join(cwd, "keys.json"), (await stillholds("receipt", "rotate")).stdout);
  const verified = await stillholds("receipt", "verify", "receipt.json", "--keys", "keys.json");
  expect([verified.code, verified.stdout]).toEqual([0, expect.stringMatching(/^Valid.*retired/s)]);
  const { keys } = await (await fetch(`${service.url}/v1/signing-keys`)).json();
  const later = await verifyReceipt((await (await newCase("service")).run()).receipt.jws, { keys });
  expect([keys.length, later.keyId]).toEqual([2, keys[1].kid]);
});

test("no effect, token or credential is in storage, D1, logs or errors", async () => {
  const token = '"9081726354"';
  const answers = [];
  let attemptId;
  for (const runsIn of ["service", "client"]) {
    const order = network.connect({ ...(await target.newOrder()), token });
    await order.run("UPDATE orders SET version = 9081726354");
    const { run, recover, lease, execute, terms, events } = await refundCase(
      service,
      order,
      runsIn,
    );
    const keep = (pending) =>
      pending.catch((error) => error).then((answer) => answers.push(answer) && answer);
    await keep(run({ precondition: { ...terms.precondition, token: `W/${token}` } }));
    await keep(run({ target: `${order.target}/x` }));
    await keep(execute(await lease(), { effect: [effect] }));
    order.link = async (pass) => ({
      status: 500,
      body: JSON.stringify([effect, token, CREDENTIAL, await pass()]),
    });
    const lost = await keep(run({}, { idempotencyKey: "kept" }));
    await keep(recover(lost, { effect: [effect], token }));
    expect((await keep(recover(lost))).state).toBe("committed");
    attemptId = lost.attempt.id;
    await events();
  }
  // Last in the file, because a running service removes the journals of idle objects as it goes.
  await service.stop();
  const stored = readdirSync(service.data, { recursive: true })
    .map((name) => join(service.data, name))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path));
  const everything = [...stored, service.output(), inspect(answers, { depth: null })];
  const holders = (text) => everything.filter((place) => place.includes(text)).length;
  // The object, D1 and the answers all hold the id, so the search does reach them.
  expect(holders(attemptId)).toBeGreaterThanOrEqual(3);
  expect([effect.note, "9081726354", CREDENTIAL.slice(7)].map(holders)).toEqual([0, 0, 0]);
});
