// The gate under 100 rules, of which three match, against the same gate under none.
import { connection, gateBody, inTurns, report, throughput } from "./support/load.mjs";
import { drained, planOnFacts, startStillholds } from "./support/services.mjs";

const LOAD = { connections: 32, ms: Number(process.env.BENCH_MS ?? 1000) };
/** The two differ by less than the machine does from one second to the next, so it takes many turns. */
const ROUNDS = 41;
const RULES = 100;

/** Each is met by the request that {@link gateBody} makes. */
const MATCHING = [
  { match: { target: "shop", operation: "refund" }, require: { facts: [{ key: "fact-0" }] } },
  {
    match: { target: "shop", when: "effect.cents > 1000" },
    require: { facts: [{ key: "fact-1" }] },
  },
  { match: { operation: "refund" }, require: { lineage: "order-{effect.order}" } },
];
const other = (index) => ({
  match: {
    target: `target-${index % 10}`,
    operation: `operation-${index}`,
    when: `effect.cents > ${index}`,
  },
  require: {
    approvals: 1,
    facts: [{ key: "order:{effect.order}", reread: true }],
    onceKey: "once",
  },
});

/** Leases taken and then used, a second. */
async function leaseThroughput({ url, key }, lineage) {
  const all = await Promise.all(
    Array.from({ length: LOAD.connections }, () => connection(url, key)),
  );
  const terms = gateBody({ callId: undefined });
  const use = JSON.stringify({ effect: JSON.parse(terms).effect });
  const start = performance.now();
  let done = 0;
  await Promise.all(
    all.map(async ({ post, close }) => {
      for (; performance.now() - start < LOAD.ms; done++) {
        const [leaseId] = /lease_\w+/.exec(await post(`${lineage.base}/leases`, terms));
        await post(`${lineage.base}/leases/${leaseId}/gate`, use);
      }
      close();
    }),
  );
  await drained(lineage);
  return (done * 1000) / (performance.now() - start);
}

// Rules hold for a whole service, so it takes two.
const [free, ruled] = [await startStillholds(), await startStillholds()];
try {
  for (let index = 0; index < RULES; index++) {
    // The engine tunes its code to the requests that it has seen, so both services see these.
    for (const { admin } of [free, ruled])
      await admin.rules.put(`rule-${index}`, MATCHING[index] ?? other(index));
    await free.admin.rules.remove(`rule-${index}`);
  }
  const contenders = {};
  for (const [name, service] of Object.entries({ free, ruled })) {
    const lineage = service.admin.lineage("order-42");
    await planOnFacts(lineage, 3);
    const route = { ...service, path: `${lineage.base}/gate`, finish: () => drained(lineage) };
    contenders[name] = () => throughput(route, LOAD);
    contenders[`${name}Leases`] = () => leaseThroughput(service, lineage);
  }
  const rates = await inTurns(contenders, ROUNDS);

  const { decisions } = await ruled.admin.transport.get("/v1/lineages/order-42/decisions", {
    limit: 1,
  });
  if (decisions[0].rules.length !== MATCHING.length) throw new Error("Three rules should match.");
  const goal = { atLeast: 0.9 };
  report("One-call gate under 100 rules, against none", "a second", rates.ruled, rates.free, goal);
  report(
    "Lease and gate under 100 rules, against none",
    "a second",
    rates.ruledLeases,
    rates.freeLeases,
    goal,
  );
} finally {
  await Promise.all([free.stop(), ruled.stop()]);
}
