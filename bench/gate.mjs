// Throughput of the one-call gate at 32 connections, with keys and history on.
import { inTurns, report, throughput } from "./support/load.mjs";
import {
  drained,
  planOnFacts,
  publishMany,
  startBare,
  startStillholds,
} from "./support/services.mjs";

const LOAD = { connections: 32, ms: 3000 };
const ROUNDS = 5;

const [bare, service] = [await startBare(), await startStillholds()];
try {
  const { admin, url, key } = service;
  const [small, wide, large, held] = ["small", "wide", "large", "held"].map((name) =>
    admin.lineage(name),
  );
  await planOnFacts(small, 3);
  await planOnFacts(wide, 1000);
  await planOnFacts(large, 3);
  await publishMany(large, 100_000, (index) => [
    index === 0 ? { key: "fact-0", generation: 1 } : { artifact: `r${index >> 3}`, revision: 1 },
  ]);

  await admin.transport.send({ method: "PUT", path: "/v1/sources/policy", body: { kind: "push" } });
  const reads = held.track();
  for (const name of ["a", "b", "c"]) {
    await admin.source("policy").set(name, { value: name });
    await reads.source("policy", name);
  }
  await reads.publish({ id: "plan", kind: "plan", payload: null });

  const gateOf = (lineage) => () =>
    throughput({ url, key, path: `${lineage.base}/gate`, finish: () => drained(lineage) }, LOAD);
  const rates = await inTurns(
    {
      bare: () => throughput({ url: bare.url, path: "/write/one" }, LOAD),
      small: gateOf(small),
      wide: gateOf(wide),
      large: gateOf(large),
      held: gateOf(held),
    },
    ROUNDS,
  );
  report(
    "Gate on 3 facts, against a bare object that writes one row",
    "a second",
    rates.small,
    rates.bare,
    { atLeast: 0.8 },
  );
  report("Gate on 1,000 facts, against 3", "a second", rates.wide, rates.small, { atLeast: 0.7 });
  report("Gate among 100,000 revisions, against 1", "a second", rates.large, rates.small, {
    atLeast: 0.7,
  });
  report(
    "Gate on a source's facts under a hold, against its own",
    "a second",
    rates.held,
    rates.small,
    { atLeast: 0.8 },
  );
} finally {
  await Promise.all([bare.stop(), service.stop()]);
}
