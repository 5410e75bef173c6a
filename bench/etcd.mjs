// One agent's time to a decision, against etcd doing the nearest job: grant a lease, then one
// transaction that compares each fact's version and claims a key. Both over HTTP and JSON, on disk.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connection, gateBody, inTurns, report, timed } from "./support/load.mjs";
import { drained, planOnFacts, startStillholds } from "./support/services.mjs";

const DECISIONS = 1000;
const ROUNDS = 5;

const version = spawnSync("etcd", ["--version"], { encoding: "utf8" }).stdout?.split("\n")[0];
if (!version) {
  console.log("Skipped: this needs etcd on the PATH (Debian's package is etcd-server).");
  process.exit(0);
}

async function freeUrl() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

const [clientUrl, peerUrl] = [await freeUrl(), await freeUrl()];
const data = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
const flags = {
  "data-dir": data,
  "listen-client-urls": clientUrl,
  "advertise-client-urls": clientUrl,
  "listen-peer-urls": peerUrl,
  "initial-advertise-peer-urls": peerUrl,
  "initial-cluster": `default=${peerUrl}`,
};
const etcd = spawn(
  "etcd",
  Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
  { stdio: "ignore" },
);
const service = await startStillholds();
const base64 = (text) => Buffer.from(text).toString("base64");

/** The mean, so that the time which history takes from later decisions is counted. */
async function meanMs(url, key, decide, finish) {
  const { post, close } = await connection(url, key);
  const ms = await timed(async () => {
    for (let count = 0; count < DECISIONS; count++) await decide(post);
  });
  close();
  await finish?.();
  return ms / DECISIONS;
}

try {
  for (
    let tries = 0;
    !(await fetch(`${clientUrl}/health`).then(
      (response) => response.ok,
      () => false,
    ));
    tries++
  ) {
    if (tries > 300) throw new Error("etcd did not start.");
    await sleep(100);
  }
  console.log(version);
  for (const facts of [3, 100]) {
    const lineage = service.admin.lineage(`facts-${facts}`);
    await planOnFacts(lineage, facts);
    const keys = Array.from({ length: facts }, (_, index) => base64(`${facts}/fact-${index}`));
    for (const key of keys)
      await fetch(`${clientUrl}/v3/kv/put`, {
        method: "POST",
        body: JSON.stringify({ key, value: key }),
      });

    const withEtcd = async (post) => {
      const lease = /"ID":"(\d+)"/.exec(await post("/v3/lease/grant", '{"TTL":30}'))[1];
      const key = base64(randomUUID());
      const compare = [
        ...keys.map((key) => ({ key, target: "VERSION", version: 1 })),
        { key, target: "CREATE", create_revision: 0 },
      ];
      const answer = await post(
        "/v3/kv/txn",
        JSON.stringify({ compare, success: [{ request_put: { key, value: key, lease } }] }),
      );
      if (!answer.includes('"succeeded":true')) throw new Error(answer);
    };
    const withStillholds = (post) =>
      post(`${lineage.base}/gate`, gateBody({ onceKey: randomUUID() }));
    const ms = await inTurns(
      {
        etcd: () => meanMs(clientUrl, undefined, withEtcd),
        stillholds: () => meanMs(service.url, service.key, withStillholds, () => drained(lineage)),
      },
      ROUNDS,
    );
    report(`A decision on ${facts} facts, against etcd`, "ms", ms.stillholds, ms.etcd, {
      atMost: 1,
    });
  }
} finally {
  etcd.kill("SIGKILL");
  await Promise.all([once(etcd, "exit"), service.stop()]);
  rmSync(data, { recursive: true, force: true });
}
