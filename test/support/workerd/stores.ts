import { runInDurableObject } from "cloudflare:test";
import { sdk } from "./api.ts";

export const exportOf = ({ name }) => Array.fromAsync(sdk().operations.exportLineage(name));
export const recover = ({ name }) => sdk().lineage(name).recover();

export async function restore({ name }, pages, more) {
  let answer;
  for (const page of pages) answer = await sdk().operations.restoreLineage(name, { page, ...more });
  return answer;
}

/** Loses everything that the object has stored. */
export async function lose(lineage) {
  await lineage.history();
  await runInDurableObject(lineage.stub(), (_, { storage }) => storage.deleteAll());
  await lineage.abort();
}

/** Resolves to what puts the store back as it is now, behind the service's back. */
export async function snapshot(lineage) {
  await lineage.history();
  const tables = await lineage.sql(
    "select name from sqlite_master where type = 'table' and name not glob '_*'",
  );
  const saved = [];
  for (const { name } of tables) saved.push([name, await lineage.sql(`select * from ${name}`)]);
  return async () => {
    await runInDurableObject(lineage.stub(), (_, { storage }) =>
      storage.transactionSync(() => {
        storage.sql.exec("pragma defer_foreign_keys = on");
        for (const [name, all] of saved) {
          storage.sql.exec(`delete from ${name}`);
          for (const values of all.map(Object.values))
            storage.sql.exec(`insert into ${name} values (${values.map(() => "?")})`, ...values);
        }
      }),
    );
    await lineage.abort();
  };
}
