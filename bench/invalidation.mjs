// What a change costs, over HTTP, against the bare recursive query on the same graph.
import { lineageShaped, numbersTo, SHAPES } from "./support/graphs.mjs";
import { inTurns, report, timed } from "./support/load.mjs";
import { drained, startBare, startStillholds } from "./support/services.mjs";

const BARE_QUERY = `with recursive reached(id) as (
    select child from edges where parent = 0
    union select e.child from reached cross join edges e on e.parent = reached.id
  ) update nodes set stale = 1 where id in reached`;

const [bare, service] = [await startBare(), await startStillholds()];

function expectCount(count, expected) {
  if (count !== expected) throw new Error(`${count} went stale, and ${expected} should have.`);
}

async function ours(name, shape, size, reached = size) {
  const lineage = await lineageShaped(service, name, shape, size, reached);
  await lineage.configure({ maxDepth: size });
  let generation = 1;
  return async () => {
    let answer;
    const ms = await timed(async () => {
      answer = await lineage.facts.observe({
        key: "root",
        version: `v${generation + 1}`,
        value: 1,
        expectedGeneration: generation,
      });
    });
    expectCount(answer.staleCount, reached);
    await drained(lineage);
    await service.sql(
      lineage,
      `update revisions set cause = null where id <= ${reached}`,
      `update fact_edges set generation = ${++generation} where fact = 1`,
    );
    return ms;
  };
}

async function theirs(name, shape, size) {
  const run = (...statements) => bare.json("POST", `/run/${name}`, statements);
  const numbers = numbersTo(size);
  await run(
    "create table nodes (id integer primary key, stale integer)",
    "create table edges (parent integer, child integer, primary key (parent, child)) without rowid",
    `${numbers} insert into nodes select n, null from numbers`,
    `${numbers} insert into edges ${SHAPES[shape]}`,
    "insert into edges select 0, id from nodes where id not in (select child from edges)",
  );
  return async () => {
    const ms = await timed(async () => expectCount(await run(BARE_QUERY), size));
    await run("update nodes set stale = null");
    return ms;
  };
}

try {
  for (const shape of Object.keys(SHAPES)) {
    const perRevision = [];
    for (const size of [10_000, 100_000]) {
      const name = `${shape}-${size}`;
      const ms = await inTurns(
        { ours: await ours(name, shape, size), theirs: await theirs(name, shape, size) },
        5,
      );
      report(
        `Invalidating a ${shape} of ${size.toLocaleString("en")}, against the bare query`,
        "ms",
        ms.ours,
        ms.theirs,
        { atMost: 3 },
      );
      perRevision.push((ms.ours * 1000) / size);
    }
    report(
      `  each revision of the larger ${shape}, against the smaller`,
      "µs",
      perRevision[1],
      perRevision[0],
      { atMost: 1.5 },
    );
  }
  const ms = await inTurns(
    {
      small: await ours("few-small", "star", 1000, 50),
      large: await ours("few-large", "star", 100_000, 50),
    },
    101,
  );
  report("Invalidating 50 among 100,000, against among 1,000", "ms", ms.large, ms.small, {
    atMost: 1.5,
  });
} finally {
  await Promise.all([bare.stop(), service.stop()]);
}
