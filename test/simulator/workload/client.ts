import { Refusal } from "#core/problem.ts";
import { within } from "#platform/deadline.ts";
import { ruledClient } from "#worker/rules/ruled-client.ts";

const TIMEOUT_MS = 6000;
const TRIES = 3;

export const AGENT = { id: "agent", name: "agent", scopes: ["admin", "authority:shop"] };

/** An admin of the lineages, whose key does not reach the sources. */
export const CONFINED = { id: "confined", name: "confined", scopes: ["admin"], prefixes: ["l"] };

const keyOf = (id, ...scopes) => ({ id, name: id, scopes });
export const APPROVERS = [keyOf("ann", "approve", "gate", "read"), keyOf("bob", "approve", "read")];
export const BOSS = keyOf("boss", "admin");

export const nameOf = (id) => id.slice(id.indexOf("/") + 1);
export const iso = (time) => new Date(time).toISOString();

/** What the agents of one run share: their way to the service, their log and what they have learnt. */
export function createClient(world) {
  const { scheduler, random } = world;
  let serial = 0;
  const client = {
    world,
    random,
    /** Every call with its answer. `start` and `end` order them, `startAt` and `endAt` are true time. */
    operations: [],
    /** The readings of each fact, oldest first. */
    readings: new Map(),
    /** The value of each version that an agent has made up. */
    values: new Map(),
    plans: [],
    leases: [],
    attempts: [],
    /** The one-call gates that were allowed under an `Idempotency-Key`. */
    requests: [],
    /** The whole exports that were taken. */
    exports: [],
    /** The rules in force. A call goes by those at its start. */
    rules: [],
    /** The acts that were tried, for trying again later. */
    acts: [],
    isRestoring: false,
    faulted: new Set(),
    unique: (prefix) => `${prefix}${++serial}`,
    /** Mostly one of the last few. */
    recent: (items) => random.pick(random.chance(0.85) ? items.slice(-3) : items),

    rpc: (owner, caller = AGENT, rules = client.rules) =>
      ruledClient(
        () => ({ call: (text) => within(TIMEOUT_MS, world.objects.call("client", owner, text)) }),
        nameOf(owner),
        caller,
        async () => ({ id: JSON.stringify(rules), rules }),
        // Such a lineage keeps the rules between calls.
        () => world.features.has("together"),
      ),

    async record(fields, work) {
      const operation = {
        ...fields,
        rules: client.rules,
        start: world.nextTick(),
        startAt: scheduler.now,
      };
      client.operations.push(operation);
      try {
        operation.answer = await work(operation);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        operation.refusal = error.problem;
      }
      const { answer } = operation;
      if (answer?.faulted || answer?.code === "lineage_faulted") client.faulted.add(fields.owner);
      return Object.assign(operation, { end: world.nextTick(), endAt: scheduler.now });
    },

    /** As `record`, and often again if no answer came. */
    async persist(fields, work) {
      for (let tries = 1; ; tries++) {
        const operation = await client.record(fields, work);
        const lost = operation.refusal?.code === "unavailable";
        if (!lost || tries === TRIES || random.chance(0.25)) return operation;
      }
    },

    /** Calls an object. `notes` go into the log, for the checker, and may name another `caller`. */
    call: (owner, call, input, notes = {}) =>
      client.persist({ owner, call, input, ...notes }, () =>
        client.rpc(owner, notes.caller)(call, input),
      ),
  };
  return client;
}
