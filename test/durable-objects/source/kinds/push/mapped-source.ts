import { objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";

export const SECRET = `whsec_${"c2VjcmV0".repeat(4)}`;

/** A push source with these settings, in a world whose clock is at a whole second. */
export async function mappedSource(settings) {
  const world = objectWorld();
  world.now = Math.ceil(world.now / 1000) * 1000;
  const call = world.source("events");
  const put = (more) => call("put", { kind: "push", ...settings, ...more });
  await put({ webhookSecret: SECRET });
  return {
    world,
    call,
    put,
    /** Resolves to the outcome, or to the code of a refusal. */
    async send(delivery) {
      const { outcome, code } = await world.webhook("events", delivery);
      return outcome ?? code;
    },
    fact: async (key) => (await call("read", { keys: [key] })).observations[0],
    plan: (key) => planOn(world, "events", key),
    /** Lets time pass, and gives the time then in RFC 3339, in whole seconds. */
    later(ms = 1000) {
      world.now += ms;
      return new Date(world.now).toISOString().replace(/\.\d+/, "");
    },
  };
}
