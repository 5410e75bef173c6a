// A host that reads and writes at random through the real relay, while another party changes records.
import { packetWith } from "#proxy/links/packet.ts";
import { Relay } from "#proxy/relay.ts";
import { createService, createShop, FIELDS, IDS } from "./surroundings.ts";

const TURNS = 25;
const GIVE_UP_MS = 60_000;
const LIMITS = { readMs: 300, gateMs: 500 };

/** Resolves to what the checker may know of the configuration. */
export async function proxyStory(client) {
  const { scheduler, random, did, count } = client.world;
  const rate = (most) => random.pick([0, 0, most]);
  const faults = { silence: rate(0.05), outage: rate(0.15), slowness: rate(0.1) };
  const [cancelling, restarting, meddling] = [rate(0.3), rate(0.15), random.pick([0, 0.2, 0.6])];
  const [narrow, forgetful] = [random.chance(0.5), random.chance(0.2)];
  const config = {
    limits: { ...LIMITS, reads: IDS.length - Number(forgetful) },
    writes: narrow ? { put: { restsOn: [{ read: "get", match: "args.id == effect.id" }] } } : {},
  };
  const shop = createShop(client.world, faults);
  const service = createService(client, faults);
  const lines = [];
  const journal = {
    load: () => lines.map((line) => JSON.parse(line)),
    append: (read) => lines.push(JSON.stringify(read)),
    rewrite: (reads) => lines.splice(0, Infinity, ...reads.map((read) => JSON.stringify(read))),
  };
  /** What ends each open call, by its id. */
  const open = new Map();
  let calls = 0;
  let toProxy;
  let relay;

  function start() {
    const host = (events) => {
      toProxy = (message) => events.receive(packetWith(message));
      const send = ({ id, result }) => open.get(id)?.("answered", result);
      return { send, close: async () => {} };
    };
    const options = { config, lineage: "l0", service: async () => service, log() {} };
    relay = new Relay(host, shop.link, { ...options, journal: () => journal });
    relay.ended(0);
  }

  function call(name, args, patienceMs = GIVE_UP_MS) {
    const id = ++calls;
    return new Promise((resolve) => {
      const timer = scheduler.after(patienceMs, () => {
        count("proxy: cancelled");
        open.get(id)("cancelled");
        toProxy({ method: "notifications/cancelled", params: { requestId: id } });
      });
      open.set(id, (what, result) => {
        open.delete(id);
        scheduler.cancel(timer);
        did(what, { call: id, text: result?.content.map(({ text }) => text).join("\n") });
        if (name === "put" && result) count(`proxy: ${result.isError ? "denied" : "written"}`);
        resolve();
      });
      did("sent", { call: id, name, ...args });
      toProxy({ id, method: "tools/call", params: { name, arguments: args } });
    });
  }

  async function restart() {
    count("proxy: restarted");
    for (const end of open.values()) end("cancelled");
    relay.stop();
    start();
  }

  const soon = (act) => scheduler.sleep(random.between(0, random.pick([0, 400, 1500]))).then(act);
  const aField = () => ({ id: random.pick(IDS), field: random.pick(FIELDS) });
  function someCall() {
    const patienceMs = random.chance(cancelling) ? random.between(0, 500) : GIVE_UP_MS;
    return random.chance(0.55)
      ? call("get", { id: random.pick(IDS) }, patienceMs)
      : call("put", aField(), patienceMs);
  }

  start();
  for (let turn = 0; turn < TURNS; turn++) {
    const acts = Array.from({ length: random.between(1, 4) }, () => someCall);
    if (random.chance(meddling)) acts.push(() => shop.change(...Object.values(aField()), "other"));
    if (random.chance(restarting)) acts.push(restart);
    await Promise.all(acts.map(soon));
  }

  // Once all is calm, a model that reads again must get its write through, at the second try at most.
  Object.assign(faults, { silence: 0, outage: 0, slowness: 0 });
  await scheduler.sleep(GIVE_UP_MS);
  for (const id of IDS) await call("get", { id });
  for (let tries = 0; tries < 2; tries++) await call("put", { id: "a", field: "x" });
  return { narrow, forgetful, momentMs: LIMITS.readMs + LIMITS.gateMs };
}
