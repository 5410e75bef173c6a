import { drained, grow } from "./services.mjs";

/** The edges among revisions `n` = 1…size, as SQL that gives (parent, child). Those with no parent pin the fact. */
export const SHAPES = {
  star: "select 0, 0 where 0",
  chain: "select n - 1, n from numbers where n > 1",
  // One splits into two, which join again, over and over.
  diamond: `select n - 1, n from numbers where n > 1 and n % 3 != 0
    union all select n - 2, n from numbers where n > 1 and n % 3 != 2`,
  // Layers of 100, each revision on three of the layer before.
  layers: [0, 1, 37]
    .map(
      (step) =>
        `select (n - 101) / 100 * 100 + (n + ${step}) % 100 + 1, n from numbers where n > 100`,
    )
    .join(" union all "),
};

export const numbersTo = (size) =>
  `with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${size})`;

/**
 * A lineage of `size` revisions in a shape, of which the first `reached` rest on the fact `root`.
 * The first revision is published, and the rest are copies of its rows, which is far quicker.
 */
export async function lineageShaped(service, name, shape, size, reached = size) {
  const lineage = service.admin.lineage(name);
  await lineage.batch({
    observations: ["root", "other"].map((key) => ({ key, version: "v1", value: 1 })),
    artifacts: [
      { id: "r1", kind: "plan", payload: null, dependencies: [{ key: "root", generation: 1 }] },
    ],
  });
  await grow(lineage);
  await drained(lineage);
  const numbers = numbersTo(size);
  const copies = async (table, changed) => {
    const columns = Object.keys((await service.sql(lineage, `select * from ${table} limit 1`))[0]);
    const values = columns.map((column) => changed[column] ?? `first.${column}`);
    await service.sql(
      lineage,
      `${numbers} insert into ${table} select ${values} from (select * from ${table} limit 1) first, numbers where n > 1`,
    );
  };
  await copies("artifacts", { id: "'r' || n" });
  await copies("revisions", { id: "n", artifact: "'r' || n" });
  for (const table of ["contents", "payloads"]) await copies(table, { id: "n" });
  await service.sql(
    lineage,
    `${numbers}, edges(parent, child) as (${SHAPES[shape]}) insert into revision_edges select child, parent, 1 from edges`,
    `${numbers} insert into fact_edges (child, fact, generation, required) select n, iif(n <= ${reached}, 1, 2), 1, 1 from numbers
     where n > 1 and not exists (select 1 from revision_edges where child = n)`,
  );
  return lineage;
}
