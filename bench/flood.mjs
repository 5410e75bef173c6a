// A neighbour's gate, alone and while another client floods the service, under the shipped rate limit.
// npm run build && node bench/flood.mjs [connections]
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "smol-toml";
import { connection, gateBody, inTurns, report, timed } from "./support/load.mjs";
import { startServe } from "./support/serve.mjs";
import { planOnFacts } from "./support/services.mjs";

const CONNECTIONS = Number(process.argv[2] ?? 256);
const ROUNDS = 3;
const SPELL_MS = 3000;
/** Keeps the neighbour itself under the limit. */
const PAUSE_MS = 10;
const { vars } = parse(readFileSync(new URL("../wrangler.toml", import.meta.url), "utf8"));

const folder = mkdtempSync(join(tmpdir(), "stillholds-bench-"));
const service = await startServe(folder, {
  args: ["--requests-per-minute", vars.STILLHOLDS_REQUESTS_PER_MINUTE],
});
try {
  const { admin, url } = service;
  const newKey = async (name) => (await admin.keys.create({ name, scopes: ["gate"] })).key;
  await planOnFacts(admin.lineage("neighbour"), 3);
  await planOnFacts(admin.lineage("stale"), 100);
  await admin.lineage("stale").facts.set("fact-0", { value: "changed" });
  const key = await newKey("neighbour");

  /** The mean, since a median would hide a few long stalls. */
  async function meanGateMs() {
    const { post, close } = await connection(url, key);
    const times = [];
    for (const end = Date.now() + SPELL_MS; Date.now() < end; await sleep(PAUSE_MS))
      times.push(await timed(() => post("/v1/lineages/neighbour/gate", gateBody())));
    close();
    return times.reduce((sum, ms) => sum + ms) / times.length;
  }

  const answers = {};
  /** A new key has its whole minute's allowance to spend, which is the worst case. */
  const during = (name, path, hasKey) => async () => {
    const flooder = fork(new URL("support/flooder.mjs", import.meta.url));
    flooder.send({ url, path, key: hasKey && (await newKey("flood")), connections: CONNECTIONS });
    await once(flooder, "message");
    const ms = await meanGateMs();
    flooder.send("stop");
    [answers[name]] = await once(flooder, "message");
    return ms;
  };
  const { alone, ...floods } = await inTurns(
    {
      alone: meanGateMs,
      denials: during("denials", "/v1/lineages/stale/gate", true),
      "webhooks for unknown sources": during("webhooks for unknown sources", "/v1/webhooks/n-*"),
    },
    ROUNDS,
  );
  for (const [name, ms] of Object.entries(floods)) {
    report(`A gate beside ${CONNECTIONS} connections of ${name}`, "ms", ms, alone, { atMost: 10 });
    console.log("  The last flood was answered:", answers[name]);
  }
} finally {
  await service.stop();
  rmSync(folder, { recursive: true, force: true });
}
