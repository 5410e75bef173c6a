// How long a large restore keeps the gate of another lineage waiting, when one process holds both.
import { setTimeout as sleep } from "node:timers/promises";
import { drained, planOnFacts, publishMany, startStillholds } from "./support/services.mjs";

const REVISIONS = Number(process.env.REVISIONS ?? 20_000);
const ACTION = { effect: { order: 42 }, target: "shop", operation: "refund" };

const service = await startStillholds();
try {
  const { admin } = service;
  const [large, neighbour] = [admin.lineage("large"), admin.lineage("neighbour")];
  await large.facts.set("root", { value: 1 });
  await publishMany(large, REVISIONS, () => [{ key: "root", generation: 1 }]);
  const pages = [];
  for await (const page of admin.operations.exportLineage(large.name)) pages.push(page);
  const artifact = await planOnFacts(neighbour, 3);

  /** Asks the neighbour's gate every 10 ms while `work` runs. */
  async function beside(name, work) {
    let isDone = false;
    const began = performance.now();
    const working = work().finally(() => {
      isDone = true;
    });
    const waits = [];
    while (!isDone) {
      const asked = performance.now();
      if (!(await neighbour.gate({ artifact, ...ACTION })).allowed) throw new Error("Denied.");
      waits.push(performance.now() - asked);
      await sleep(10);
    }
    await working;
    const [ms, longest] = [performance.now() - began, Math.max(...waits)];
    console.log(
      `${name}: ${Math.round(ms)} ms, with ${waits.length} gates answered. The longest took ` +
        `${Math.round(longest)} ms, ${((100 * longest) / ms).toFixed(0)}% of that time.`,
    );
  }

  const send = (page) => admin.operations.restoreLineage(large.name, { page });
  console.log(`${REVISIONS} revisions in ${pages.length} pages, restored over themselves`);
  await beside("Nothing else", () => sleep(2000));
  await beside("Sending the pages", async () => {
    for (const page of pages.slice(0, -1)) await send(page);
  });
  await beside("Replacing the lineage", () => send(pages.at(-1)));
  await drained(large);
  await large.artifacts.get(`r${REVISIONS - 1}`);
} finally {
  await service.stop();
}
