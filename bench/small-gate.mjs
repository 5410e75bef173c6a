// One gate call on a lineage that keeps its rows in one table, against one that has its real tables.
import { median, timed } from "./support/load.mjs";
import { drained, grow, planOnFacts, startStillholds } from "./support/services.mjs";

const PAIRS = Number(process.env.PAIRS ?? 60);
/** Few enough for the small lineage to stay small. */
const GATES = 10;
const ACTION = { effect: { order: 42, cents: 1200 }, target: "shop", operation: "refund" };

const service = await startStillholds();
try {
  const times = { small: { first: [], later: [] }, grown: { first: [], later: [] } };
  for (let pair = 0; pair < PAIRS; pair++) {
    for (const form of pair % 2 ? ["small", "grown"] : ["grown", "small"]) {
      const lineage = service.admin.lineage(`${form}-${pair}`);
      const artifact = await planOnFacts(lineage, 3);
      if (form === "grown") await grow(lineage);
      await drained(lineage);
      for (let count = 0; count < GATES; count++) {
        const ms = await timed(async () => {
          const decision = await lineage.gate({ artifact, ...ACTION, onceKey: `refund-${count}` });
          if (!decision.allowed) throw new Error(decision.detail);
        });
        times[form][count === 0 ? "first" : "later"].push(ms);
      }
      await drained(lineage);
    }
  }
  for (const which of ["first", "later"]) {
    const [small, grown] = [median(times.small[which]), median(times.grown[which])];
    console.log(
      `A ${which} gate: ${small.toFixed(2)} ms when small, ${grown.toFixed(2)} ms when grown, ` +
        `a ratio of ${(small / grown).toFixed(2)}.`,
    );
  }
} finally {
  await service.stop();
}
