import { SECRET } from "../../world/senders/courier.ts";
import { iso } from "../client.ts";
import { deliver, deliverAndPlan, dispatch, redeliver } from "./post.ts";

/** Longer than the doubt that an event with no date leaves. */
const CALM_MS = 7000;

/** For each sender: its keys, and its event of each kind about one of them, at a time in seconds. */
const FORMS = {
  Stripe: {
    keys: ["price:a", "price:b"],
    event(kind, key, seconds, note) {
      const id = key.slice("price:".length);
      const snapshot = (type, object, created = seconds) =>
        JSON.stringify({ object: "event", type, created, data: { object } });
      const price = { object: "price", id, note };
      const thin = {
        object: "v2.core.event",
        type: "v1.price.updated",
        created: iso(seconds * 1000),
      };
      const bodies = {
        value: snapshot("price.updated", price),
        deletion: snapshot("price.deleted", price),
        valueless: JSON.stringify({ ...thin, related_object: { type: "price", id } }),
        undated: snapshot("price.updated", price, "lately"),
        keyless: snapshot("price.updated", { id, note }),
      };
      return { body: bodies[kind] };
    },
  },
  Shopify: {
    // One double stands for both ids.
    keys: ["order:9007199254740992", "order:9007199254740993"],
    event(kind, key, seconds, note) {
      const id = key.slice("order:".length);
      const named = { admin_graphql_api_id: `gid://shopify/Order/${id}`, note };
      const order = { ...named, updated_at: iso(seconds * 1000).replace(".000Z", "+00:00") };
      const withId = (rest) => `{"id":${id},${JSON.stringify(rest).slice(1)}`;
      const bodies = {
        value: withId(order),
        deletion: `{"id":${id}}`,
        valueless: withId({ note }),
        undated: withId(named),
        keyless: JSON.stringify(order),
      };
      const topic = kind === "deletion" ? "orders/delete" : "orders/updated";
      return { body: bodies[kind], unsigned: { "x-shopify-topic": topic } };
    },
  },
};

/** A sender with events of its own, which a push source reads by that provider's ready mapping. */
export function mappedSender(scene) {
  const { client, truth } = scene;
  const { random, world } = client;
  const [name, form] = random.pick(Object.entries(FORMS));
  const provider = name.toLowerCase();
  const { keys } = form;
  world.count(`sender: ${name}`);

  function event(key, kind) {
    const note = client.unique("v");
    const tells = truth.happen({ [key]: kind === "deletion" ? null : note });
    const seconds = Math.floor(world.scheduler.now / 1000);
    return { scheme: provider, ...form.event(kind, key, seconds, note), tells, key };
  }

  const anyKey = () => random.pick([keys[0], ...keys]);
  const usual = () => dispatch(scene, event(anyKey(), random.chance(0.1) ? "deletion" : "value"));
  const odd =
    (...kinds) =>
    () =>
      dispatch(scene, event(anyKey(), random.pick(kinds)));

  return {
    keys,
    config: { kind: "push", provider, webhookSecret: SECRET },
    usual: [usual, usual, usual, () => redeliver(scene)],
    odd: {
      async "one second"() {
        const key = anyKey();
        const first = event(key, "value");
        const second = event(key, random.pick(["value", "value", "deletion", "valueless"]));
        scene.messages.push(first, second);
        await deliver(scene, second);
        await deliverAndPlan(scene, first);
      },
      unmappable: odd("undated", "keyless"),
      "change without a value": odd("valueless"),
      async "replay under new headers"() {
        const message = random.pick(scene.messages);
        if (message) await deliverAndPlan(scene, message);
      },
    },
    reading: (key) => ({ input: { keys: [key] }, saw: ({ value }) => ({ content: value?.note }) }),
    news: (key) => deliver(scene, event(key, "value")),
    async lastWord() {
      await world.scheduler.sleep(CALM_MS);
      for (const key of keys) await deliver(scene, event(key, "value"));
    },
  };
}
