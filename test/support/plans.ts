const EFFECT = { effect: { amount: 5 }, target: "payments", operation: "refund" };
let plans = 0;

/** Publishes a plan on a source's fact in an object world. `gate()` resolves to "allowed" or a code. */
export async function planOn(
  world,
  source,
  key,
  { lineage: name = "orders", at, generation } = {},
) {
  const lineage = world.lineage(name);
  const read = async () =>
    (await world.source(source)("read", { keys: [key], at })).observations[0];
  const dependencies = [{ source, key, generation: generation ?? (await read()).generation }];
  const id = `plan-${++plans}`;
  await lineage("publish", { artifact: { id, kind: "plan", payload: {}, dependencies } });
  const artifact = { id, revision: 1 };
  return {
    id,
    async gate() {
      const decision = await lineage("gateOnce", { artifact, ...EFFECT });
      return decision.allowed ? "allowed" : decision.code;
    },
  };
}

export const typesIn = (world, stream) => world.history[stream].map(({ type }) => type);
