import { runInDurableObject } from "cloudflare:test";
import { snapshotOf } from "../lineage-store.ts";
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
  const execIn =
    ({ sql }) =>
    (text, values = []) =>
      sql.exec(text, ...values).toArray();
  const putBack = await runInDurableObject(lineage.stub(), (_, { storage }) =>
    snapshotOf(execIn(storage)),
  );
  return async () => {
    await runInDurableObject(lineage.stub(), (_, { storage }) => putBack(execIn(storage)));
    await lineage.abort();
  };
}
