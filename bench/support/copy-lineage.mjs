import { execFileSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const CLASS = "stillholds-Lineage";

export const sqlite = (file, input, ...flags) =>
  execFileSync("sqlite3", [...flags, "-cmd", ".timeout 5000", file], { input, encoding: "utf8" });

/** The store of the only object, or the first database, in a folder. */
export const storeIn = (folder) =>
  join(
    folder,
    readdirSync(folder).find((name) => /^[0-9a-f]{64}\.sqlite$/.test(name)),
  );

/** The id that local workerd gives a lineage. */
function idOf(name) {
  const key = createHash("sha256").update(CLASS).digest();
  const half = (bytes) => createHmac("sha256", key).update(bytes).digest().subarray(0, 16);
  return Buffer.concat([half(name), half(half(name))]).toString("hex");
}

/**
 * Copies a small lineage in the folder of a stopped `serve`, under other names of the same length.
 * Each copy is a working lineage with the original's facts, plans and alarm, and an empty history.
 */
export function copyLineage(data, original, names) {
  const fileOf = (name) => join(data, "do", CLASS, `${idOf(name)}.sqlite`);
  const template = join(data, "..", "template.sqlite");
  sqlite(fileOf(original), `.backup '${template}'`);
  const chain = "of_table = 'stream'";
  const [row] = JSON.parse(sqlite(template, `select * from small_store where ${chain}`, "-json"));
  const columnOf = (fits) => Object.keys(row).find((column) => fits(row[column]));
  const seq = columnOf((value) => value > 1 && value < 100);
  const hash = columnOf((value) => /^sha256:/.test(value));
  const start = `${seq} = 0, ${hash} = 'sha256:${"0".repeat(64)}'`;
  sqlite(template, `update small_store set ${start} where ${chain}`);

  const bytes = readFileSync(template, "latin1");
  for (const name of names) writeFileSync(fileOf(name), bytes.replaceAll(original, name), "latin1");
  const inserts = names.map(
    (name) =>
      `insert into alarms select '${idOf(name)}', kind, at from alarms where id = '${idOf(original)}';`,
  );
  sqlite(storeIn(join(data, "do", "stillholds-Alarms")), `begin;\n${inserts.join("\n")}\ncommit;`);
}
