import { CLOCK_ERROR_MS } from "../../world/faults.ts";
import { SECRET } from "../../world/senders/courier.ts";
import { iso } from "../client.ts";
import { AHEAD_MS, arrived, deliver, deliverAndPlan, dispatch, redeliver } from "./post.ts";

const KEYS = ["limit", "flag"];
/** A write through the API is dated by the service's clock, which can order it only this closely. */
const APART_MS = 2 * CLOCK_ERROR_MS + 1;

/** The owner of a push source's facts, who tells of them by Standard Webhooks and through the API. */
export function pushSender(scene) {
  const { client, truth } = scene;
  const { random, world } = client;
  const held = {};

  const DATA = {
    change: () => ({ version: client.unique("v") }),
    confirm: (key) => (held[key] ? { version: held[key] } : DATA.change()),
    doubt: (key) => ({
      status: "suspect",
      version: (random.chance(0.3) && held[key]) || undefined,
    }),
    revoke: () => ({ status: "revoked" }),
  };

  function happen(key, what) {
    const data = { key, ...DATA[what](key) };
    if (data.version) data.value = data.version;
    if (what !== "doubt") held[key] = data.version;
    const tells = truth.happen({ [key]: held[key] ?? null }, { unchecked: what === "doubt" });
    return { data, tells };
  }

  function event(key, what, aheadMs = 0) {
    const { data, tells } = happen(key, what);
    const body = JSON.stringify({
      type: "observation",
      timestamp: iso(world.scheduler.now + aheadMs),
      data,
    });
    return { scheme: "standard", id: client.unique("msg"), body, tells, key };
  }

  const anyKey = () => random.pick([KEYS[0], ...KEYS]);
  const anyWhat = () => random.pick(["change", "change", "confirm", "doubt", "revoke"]);
  const usual = () => dispatch(scene, event(anyKey(), anyWhat()));

  const ODD = {
    async tie() {
      const key = anyKey();
      const [first, second] = [anyWhat(), random.pick(["change", "revoke"])].map((what) =>
        event(key, what),
      );
      scene.messages.push(first, second);
      await deliver(scene, second);
      await deliverAndPlan(scene, first);
    },
    // No service could tell a misdated event from a true one once it has been overtaken.
    async misdated() {
      const message = event(anyKey(), "change", AHEAD_MS);
      scene.isMisdated = true;
      if (await arrived(scene, await deliver(scene, message))) scene.messages.push(message);
    },
    unreadable() {
      const message = event(anyKey(), "change");
      const body = random.chance(0.5)
        ? message.body.replace('"value"', '"worth"')
        : message.body.slice(0, -1);
      dispatch(scene, { ...message, body });
    },
    async "through the API"() {
      const key = anyKey();
      const overtaken = event(key, "change");
      await world.scheduler.sleep(APART_MS);
      const { answer } = await client.call(scene.source, "read", { keys: [key] });
      const { data, tells } = happen(key, anyWhat());
      const input = {
        ...data,
        expectedGeneration: answer?.observations[0].generation,
        observedAt: iso(world.scheduler.now),
      };
      await arrived(scene, await client.call(scene.source, "observe", input, { tells }));
      await deliverAndPlan(scene, overtaken);
      await world.scheduler.sleep(APART_MS);
    },
  };

  return {
    keys: KEYS,
    config: { kind: "push", webhookSecret: SECRET },
    usual: [usual, usual, usual, () => redeliver(scene)],
    odd: ODD,
    /** What an agent learns from a reading. */
    reading: (key) => ({ input: { keys: [key] }, saw: ({ version }) => ({ content: version }) }),
    news: (key) => deliver(scene, event(key, "change")),
    async lastWord() {
      if (scene.isMisdated) await world.scheduler.sleep(AHEAD_MS);
      for (const key of KEYS) await deliver(scene, event(key, "change"));
    },
  };
}
