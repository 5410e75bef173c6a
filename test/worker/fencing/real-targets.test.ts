import { randomUUID } from "node:crypto";
import { AwsClient } from "aws4fetch";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { verifyAttestation } from "#client/index.ts";
import { startOrigin } from "#test/support/origin.ts";
import { agentFor, recipe } from "#test/support/recipes.ts";
import { startService } from "#test/support/service.ts";
import { lacksGitea, lacksMinio, startGitea, startMinio } from "#test/support/target-servers.ts";

const RIVALS = 8;
const args = ["--allow-private-urls", "--cron-every", "1d"];
const statesOf = (all) => all.map(({ state }) => state).sort();

describe.skipIf(lacksMinio())("the S3 recipe, on MinIO", () => {
  const keys = { accessKeyId: "shop-key-id", secretAccessKey: "shop-secret-91b7e2" };
  const s3 = new AwsClient({ ...keys, service: "s3", region: "us-east-1", retries: 0 });
  let minio, service, agent, bucket;
  beforeAll(async () => {
    minio = await startMinio(keys);
    const env = {
      STILLHOLDS_TARGET_S3_KEY_ID: keys.accessKeyId,
      STILLHOLDS_TARGET_S3_SECRET: keys.secretAccessKey,
    };
    service = await startService({ args, env });
    agent = await agentFor(service, recipe("s3", minio.url));
    bucket = `${minio.url}/shop-settings`;
    await s3.fetch(bucket, { method: "PUT" });
    // Each write then leaves a version, so that effects can be counted.
    const body = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    expect((await s3.fetch(`${bucket}?versioning`, { method: "PUT", body })).status).toBe(200);
  });
  afterAll(() => Promise.all([service?.stop(), minio?.close()]));

  async function newObject(key = randomUUID()) {
    const target = `${bucket}/live/${encodeURIComponent(key)}`;
    const put = (body, headers) => s3.fetch(target, { method: "PUT", body, headers });
    const token = (await put("first")).headers.get("etag");
    return {
      put,
      token,
      content: async () => (await s3.fetch(target)).text(),
      async writes() {
        const listed = await s3.fetch(
          `${bucket}?versions&prefix=${encodeURIComponent(`live/${key}`)}`,
        );
        return (await listed.text()).match(/<Version>/g).length - 1;
      },
      async planned(content) {
        const { run } = await agent.plan({ [`object:${key}`]: token, policy: "v1" });
        return (meanwhile) => run({ target, effect: { key, content }, token, meanwhile });
      },
    };
  }

  test("a matching ETag writes once, under a key with a folder, a space and a plus", async () => {
    const key = "prices/café +1.json";
    const object = await newObject(key);
    const done = await (await object.planned("£2"))();
    expect(done).toMatchObject({ state: "committed", noReceipt: "ordinary_target" });
    expect([await object.content(), await object.writes()]).toEqual(["£2", 1]);
    expect(done.result.etag).toMatch(/^"[0-9a-f]{32}"$/);
    const trusted = await service.stillholds.adapters.signingKeys();
    expect((await verifyAttestation(done.attestation.jws, trusted)).statement).toMatchObject({
      enforced: [{ key: `object:${key}` }],
      gateChecked: [{ key: "policy" }],
    });
  });

  test("a write that lands after the gate's last read is not overwritten", async () => {
    const object = await newObject();
    const done = await (await object.planned("ours"))(() => object.put("theirs"));
    expect(done.attempt).toMatchObject({ outcome: { reason: "token_moved" } });
    expect([await object.content(), await object.writes()]).toEqual(["theirs", 1]);
  });

  test("of agents and another writer that race on one ETag, exactly one writes", async () => {
    for (let round = 0; round < 3; round++) {
      const object = await newObject();
      const sends = await Promise.all(
        Array.from({ length: RIVALS }, (_, index) => object.planned(`agent ${index}`)),
      );
      let theirs;
      const race = () => {
        theirs ??= round > 0 && object.put("theirs", { "if-match": object.token });
      };
      const all = await Promise.all(sends.map((send) => send(race)));
      const winners = all.flatMap(({ state }, index) =>
        state === "committed" ? `agent ${index}` : [],
      );
      if ((await theirs).ok) winners.push("theirs");
      expect([winners, await object.writes()]).toEqual([[await object.content()], 1]);
      expect(statesOf(all)).not.toContain("indeterminate");
    }
  });
});

describe.skipIf(lacksGitea())("the merge recipe, on Gitea", () => {
  let gitea, service, agent;
  const REPO = "/api/v1/repos/acme/shop";
  const api = async (method, path, body) => {
    const headers = { authorization: `token ${gitea.token}`, "content-type": "application/json" };
    const response = await fetch(gitea.url + path, { method, headers, body: JSON.stringify(body) });
    expect(response.ok, `${method} ${path}`).toBe(true);
    return response.json();
  };
  beforeAll(async () => {
    gitea = await startGitea();
    service = await startService({
      args,
      env: { STILLHOLDS_TARGET_GITEA: `token ${gitea.token}` },
    });
    agent = await agentFor(service, recipe("gitea", gitea.url));
    await api("POST", "/api/v1/user/repos", { name: "shop", auto_init: true });
  });
  afterAll(() => Promise.all([service?.stop(), gitea?.close()]));

  /** Gitea answers 405, and does nothing, while it checks a new head for conflicts. */
  async function onceChecked(attempt, isChecking) {
    let last;
    const next = async () => {
      last = await attempt();
      return isChecking(last);
    };
    await expect.poll(next, { interval: 500 }).toBe(false);
    return last;
  }
  const wasEarly = ({ result }) => result?.httpStatus === 405;

  async function newPull() {
    const branch = `change-${randomUUID()}`;
    const commit = async (where) =>
      (await api("POST", `${REPO}/contents/${randomUUID()}`, { content: "eA==", ...where })).commit
        .sha;
    const token = await commit({ new_branch: branch });
    const { number } = await api("POST", `${REPO}/pulls`, {
      base: "main",
      head: branch,
      title: branch,
    });
    return {
      token,
      number,
      push: () => commit({ branch }),
      /** The heads that were merged into main for this pull request. */
      async merged() {
        const commits = await api("GET", `${REPO}/commits?sha=main&stat=false&limit=50`);
        const merges = commits.filter(({ commit }) => commit.message.includes(branch));
        return merges.map(({ parents }) => parents[1].sha);
      },
      async planned(by = agent, origin = gitea.url) {
        const { run, lineage } = await by.plan({ [`head:${number}`]: token });
        const target = `${origin}${REPO}/pulls/${number}/merge`;
        return {
          lineage,
          send: (meanwhile) => run({ target, effect: { number }, token, meanwhile }),
        };
      },
    };
  }

  test("a push that lands after the gate's last read is not merged", async () => {
    const pull = await newPull();
    const { send } = await pull.planned();
    let pushed;
    const pushOnce = () => {
      pushed ??= pull.push();
      return pushed;
    };
    const done = await onceChecked(() => send(pushOnce), wasEarly);
    expect(done).toMatchObject({
      attempt: { outcome: { reason: "token_moved" } },
      result: { httpStatus: 409 },
    });
    expect(await pull.merged()).toEqual([]);
  });

  test("of agents that race to merge one head, exactly one does", async () => {
    const pull = await newPull();
    const plans = await Promise.all(Array.from({ length: 4 }, () => pull.planned()));
    const race = () => Promise.all(plans.map(({ send }) => send()));
    const all = await onceChecked(race, (answers) => answers.every(wasEarly));
    const winners = all.filter(({ state }) => state === "committed");
    expect([winners.length, await pull.merged()]).toEqual([1, [pull.token]]);
    expect(winners[0].attestation.statement.enforced).toEqual([{ key: `head:${pull.number}` }]);
  });

  test("a merge whose answer is lost stays indeterminate, and is not sent again", async () => {
    const lossy = await startOrigin({
      async "*"({ method, path, headers: { host: _, ...headers }, body }, response) {
        const pass = () => fetch(gitea.url + path, { method, headers, body });
        await onceChecked(pass, ({ status }) => status === 405);
        response.destroy();
      },
    });
    onTestFinished(lossy.close);
    const pull = await newPull();
    const through = await agentFor(service, recipe("gitea", lossy.url));
    const { send, lineage } = await pull.planned(through, lossy.url);
    const { attempt } = await send();
    const resend = { effect: { number: pull.number }, token: pull.token };
    expect((await lineage.attempts.recover(attempt, { resend })).state).toBe("indeterminate");
    expect([lossy.requests.length, await pull.merged()]).toEqual([1, [pull.token]]);
  });
});
