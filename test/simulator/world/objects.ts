import { migrations as sourceMigrations } from "#migrations/source/index.ts";
import { createLineage } from "#objects/lineage/host.ts";
import { createSource } from "#objects/source/host.ts";
import { within } from "#platform/deadline.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { d1Schedule } from "#platform/schedule.ts";
import { durableStorage } from "#test/support/storage.ts";
import { dump } from "./databases.ts";
import { tapEvents } from "./journal.ts";

/** A store whose table of versions is empty counts as never made. */
const VERSIONS = "create table if not exists schema_version (version integer primary key)";
const SOURCE_SCHEMA = [VERSIONS, ...sourceMigrations.flat()];

const ALARM_RETRY_MS = 2000;
const LATEST_ALARM_MS = 10_000;
const GATHER_MS = 20;
const STATEMENTS_BEFORE_CRASH = 40;

/** The platform around the real objects: their stores, clocks, alarms and restarts. */
export function createObjects(world) {
  const { scheduler, random } = world;
  const objects = new Map();

  function objectAt(id) {
    if (!objects.has(id)) objects.set(id, { id, database: newStore(id) });
    return objects.get(id);
  }

  function newStore(id, copy = []) {
    // A lineage makes and drops its tables as it grows and shrinks.
    const schema = id.startsWith("source/") ? SOURCE_SCHEMA : undefined;
    const database = world.openDatabase(schema);
    database.transaction(() => {
      for (const [text, values] of copy) database.all(text, values);
    });
    return tapEvents(database, (hash, body) => {
      world.journal.push({ stream: id, hash, body, tick: world.nextTick(), time: scheduler.now });
    });
  }

  function replaceStore(object, database) {
    scheduler.cancel(object.alarm);
    Object.assign(object, { instance: undefined, alarm: undefined, database });
  }

  function start(object) {
    const instance = { statementsLeft: Infinity, inAlarm: false };
    const isAlive = () => object.instance === instance;
    const admit = () => {
      if (!isAlive()) throw new Error("The object was aborted.");
    };
    const admitStatement = () => {
      if (isAlive() && world.faults && instance.statementsLeft-- === 0) {
        world.count("fault: crash between statements");
        kill(object);
      }
      admit();
    };
    object.clockError = world.clockError(object.clockError);
    if (object.clockError !== 0) world.count("fault: skewed clock");
    const now = () => world.clock.now() + object.clockError;
    const { database } = object;
    const d1 = world.d1.bindingsFor(object.id, admit, () => {
      if (object.database !== database) throw new Error("The object was aborted.");
    });
    instance.host = (object.id.startsWith("source/") ? createSource : createLineage)({
      storage: {
        ...durableStorage(object.database, admitStatement),
        setAlarm: async (time) => void (isAlive() && setAlarm(object, time - now())),
      },
      history: d1History(d1),
      schedule: d1Schedule(d1),
      now,
      randomHex: random.hex,
      peer: (kind, name, timeoutMs) => ({
        async call(envelope) {
          admit();
          return within(timeoutMs, call(object.id, `${kind}/${name}`, envelope));
        },
      }),
      outbound: { fetch: (url, init) => (world.outside ?? fetch)(url, init), allowPrivate: false },
      comparesOnLoad: world.features.has("rollback"),
      githubApiUrl: "https://github.example",
    });
    object.instance = instance;
    return instance;
  }

  function kill(object) {
    // The platform runs an alarm again if it did not end, unless another has been set since.
    if (object.instance?.inAlarm && !object.alarm) setAlarm(object, ALARM_RETRY_MS);
    object.instance = undefined;
  }

  function setAlarm(object, inMs) {
    const lateMs = world.strikes("lateAlarm") ? random.between(1, LATEST_ALARM_MS) : 0;
    scheduler.cancel(object.alarm);
    object.alarm = scheduler.after(inMs + lateMs + (object.slowByMs ?? 0), () => {
      object.alarm = undefined;
      // An object's alarms never overlap.
      if (object.instance?.inAlarm) setAlarm(object, ALARM_RETRY_MS);
      else ring(object);
    });
  }

  async function ring(object) {
    const instance = object.instance ?? start(object);
    if (instance.inAlarm) return;
    instance.inAlarm = true;
    await instance.host.alarm();
    instance.inAlarm = false;
    if (world.strikes("repeatedAlarm")) {
      scheduler.after(random.between(0, ALARM_RETRY_MS), () => ring(object));
    }
  }

  /** The calls that wait for one turn run between each other's awaits, even those that wait for nothing. */
  function nextTurn(object) {
    object.turn ??= scheduler.sleep(GATHER_MS).then(() => {
      object.turn = undefined;
    });
    return object.turn;
  }

  function call(from, to, envelope) {
    return world.network.send(`${from}>${to}`, async () => {
      const object = objectAt(to);
      if (world.features.has("together") && to.startsWith("lineage/")) await nextTurn(object);
      if (object.closed && from === "client" && JSON.parse(envelope).call !== "restorePage")
        throw new Error("The lineage is closed.");
      const instance = object.instance ?? start(object);
      const answer = await instance.host.call(envelope);
      if (object.instance !== instance) throw new Error("The object was aborted.");
      return answer;
    });
  }

  return {
    call,
    /** Uses an object's host with no network in between. */
    async enter(id, use) {
      const object = objectAt(id);
      const instance = object.instance ?? start(object);
      const answer = await use(instance.host);
      if (object.instance !== instance) throw new Error("The object was aborted.");
      return answer;
    },

    /** An alarm is set for a time on the clock, so it moves when the clock jumps. */
    moveAlarms(byMs) {
      for (const object of objects.values())
        if (object.alarm) setAlarm(object, object.alarm.at + byMs - scheduler.now);
    },

    /** Stops every object at once, as stopping the service does. */
    stopAll() {
      for (const object of objects.values()) kill(object);
    },

    /**
     * Loses an object's store, and with `history` its events in D1 too. Agents cannot reach it until
     * it has been restored, as an operator would see to.
     */
    lose(id, { history }) {
      const object = objectAt(id);
      const unshipped = world.journal
        .filter(({ stream, hash }) => stream === id && !world.d1.has(id, hash))
        .map(({ hash }) => hash);
      world.did("store lost", { stream: id, history, unshipped });
      world.count(`fault: store lost${history ? " with its history" : ""}`);
      if (history) world.d1.forget(id);
      replaceStore(object, newStore(id));
      object.closed = true;
    },

    copyStore: (id) => dump(objectAt(id).database),

    /** Gives an object an older copy of its store, or with none an empty one. Agents can still reach it. */
    putBack(id, copy) {
      world.did("store put back", { stream: id, isEmpty: !copy });
      world.count(copy ? "fault: store put back" : "fault: store lost unnoticed");
      replaceStore(objectAt(id), newStore(id, copy));
    },

    /** Makes each of an object's alarms late, so that calls and restarts fall between a job's steps. */
    slowAlarms(id, byMs) {
      objectAt(id).slowByMs = byMs;
    },

    reopen(id) {
      objectAt(id).closed = false;
    },

    /** Loses an object's memory, at once or in the middle of what it does next. */
    restart(id) {
      const object = objectAt(id);
      if (!object.instance || random.chance(0.5)) kill(object);
      else object.instance.statementsLeft = random.between(0, STATEMENTS_BEFORE_CRASH);
    },
  };
}
