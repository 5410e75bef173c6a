import { onTestFinished } from "vitest";
import { CHAIN_START } from "#core/chain.ts";
import { createLineage } from "#objects/lineage/host.ts";
import { createSource } from "#objects/source/host.ts";
import { randomHex } from "#platform/random.ts";
import { objectClient } from "#platform/rpc.ts";

import { lineageStore } from "./lineage-store.ts";
import { durableStorage, openDatabase } from "./storage.ts";

const ADMIN = { id: "admin", name: "admin", scopes: ["admin"] };
const MOST_ALARMS = 10_000;

function memoryHistory(world) {
  const { history: streams, listed } = world;
  const of = ({ kind, name }) => {
    streams[`${kind}/${name}`] ??= [];
    return streams[`${kind}/${name}`];
  };
  async function list({ kind, name }, listing) {
    if (listing !== undefined) listed[`${kind}/${name}`] = listing;
  }
  return {
    head: async (stream) =>
      of(stream)
        .map(({ seq, hash }) => ({ seq, hash }))
        .at(-1) ?? CHAIN_START,
    async read(stream, after, limit) {
      await world.beforeHistoryRead?.();
      return { events: of(stream).slice(after, after + limit) };
    },
    async append(stream, events, listing) {
      of(stream).push(...events);
      await list(stream, listing);
    },
    list,
  };
}

/**
 * The real lineage and source code on SQLite, with a clock that the test moves and a network that
 * it controls. Set `world.network = ({ to, call }, send) => …` to delay, lose or count the calls
 * between objects: `send()` makes the call.
 */
export function objectWorld({
  githubApiUrl = "http://127.0.0.1:1",
  fetch = globalThis.fetch,
  serviceEndpoints = undefined,
  defaultExpiryMs = undefined,
  comparesOnLoad = false,
} = {}) {
  const objects = new Map();
  const world = {
    now: Date.UTC(2030, 0, 1),
    /** How far each object's clock is ahead, as in `{ "source/policy": 300 }`. */
    aheadMs: {},
    network: undefined,
    calls: [],
    history: {},
    /** Each object's line in the directory. */
    listed: {},
    schedule: new Map(),
    /** Work that outlives its alarm. `pass` waits for it, unless `overlaps` is set. */
    background: [],
    overlaps: false,
  };
  onTestFinished(() => {
    for (const object of objects.values()) {
      object.host = undefined;
      object.db.close();
    }
  });

  function objectAt(id) {
    if (!objects.has(id)) objects.set(id, { db: openDatabase(), alarmAt: Infinity });
    return objects.get(id);
  }

  function hostAt(id) {
    const object = objectAt(id);
    if (object.host) return object.host;
    const alive = () => object.host === host;
    const admit = () => {
      if (!alive()) throw new Error("The object was aborted.");
    };
    const host = (id.startsWith("source/") ? createSource : createLineage)({
      storage: {
        ...durableStorage(object.db, admit),
        async setAlarm(time) {
          if (alive()) object.alarmAt = time;
        },
      },
      history: memoryHistory(world),
      now: () => world.now + (world.aheadMs[id] ?? 0),
      waitUntil: (work) => world.background.push(work),
      randomHex,
      serviceEndpoints,
      defaultExpiryMs,
      comparesOnLoad,
      peer: (kind, name) => ({
        async call(envelope) {
          admit();
          const message = { from: id, to: `${kind}/${name}`, call: JSON.parse(envelope).call };
          world.calls.push(message);
          const send = () => callAt(message.to, envelope);
          return world.network ? world.network(message, send) : send();
        },
      }),
      outbound: { fetch, allowPrivate: true },
      schedule: { enlist: async (name, everyMs) => void world.schedule.set(name, everyMs) },
      githubApiUrl,
    });
    object.host = host;
    return host;
  }

  async function callAt(id, envelope) {
    const host = hostAt(id);
    const answer = await host.call(envelope);
    if (objectAt(id).host !== host) throw new Error("The object was aborted.");
    return answer;
  }

  const client =
    (kind) =>
    (name, caller = ADMIN) =>
      objectClient(
        () => ({ call: (envelope) => callAt(`${kind}/${name}`, envelope) }),
        name,
        caller,
      );

  return Object.assign(world, {
    lineage: client("lineage"),
    source: client("source"),
    db: (id) => objectAt(id).db,
    /** Runs a statement on an object's tables. `db` shows a small lineage as the one table that it is. */
    sql: (id, text, ...values) =>
      lineageStore(durableStorage(objectAt(id).db))
        .exec(text, ...values)
        .toArray(),
    alarmAt: (id) => objectAt(id).alarmAt,
    /** Drops an object's memory and fails its calls in flight, as a crash or a deploy does. */
    abort(id) {
      objectAt(id).host = undefined;
    },
    /** Takes an object's store away, and leaves its history. */
    lose(id) {
      objectAt(id).db.close();
      objects.delete(id);
    },
    async webhook(name, { headers, body }) {
      const request = new Request("http://source/", {
        method: "POST",
        headers,
        body,
        duplex: "half",
      });
      const { value, problem } = JSON.parse(await hostAt(`source/${name}`).receive(name, request));
      return value ?? problem;
    },
    /** Moves the clock, running each alarm at its time. */
    async pass(ms) {
      const end = world.now + ms;
      for (let run = 0; run < MOST_ALARMS; run++) {
        const [id, next] = [...objects].reduce((one, other) =>
          other[1].alarmAt < one[1].alarmAt ? other : one,
        );
        world.now = Math.max(world.now, Math.min(next.alarmAt, end));
        if (next.alarmAt > end) return;
        next.alarmAt = Infinity;
        await hostAt(id).alarm();
        if (!world.overlaps) await Promise.all(world.background.splice(0));
      }
      throw new Error("The alarms never come to rest.");
    },
  });
}

/** Holds work at one point: it awaits `wait()`, while the test awaits `reached` and then opens it. */
export function barrier() {
  const stop = {};
  const opened = new Promise((resolve) => {
    stop.open = resolve;
  });
  stop.reached = new Promise((resolve) => {
    stop.wait = (value) => {
      resolve();
      return opened.then(() => value);
    };
  });
  return stop;
}
