// Whether any step holds a whole lineage or history: the isolate's heap at a size, and at ten times that.
import { lineageShaped } from "./support/graphs.mjs";
import { inspect } from "./support/inspector.mjs";
import { drained, startStillholds } from "./support/services.mjs";

const ISOLATE_MB = 128;
const ACTION = { effect: 1, target: "shop", operation: "refund" };

/** Each gets a lineage of layers, in which every revision but the first hundred rests on three others. */
const STEPS = {
  async "Gate on the deepest revision, with reads and a suspect fact elsewhere"(lineage, tip) {
    await lineage.facts.suspect("other");
    const decision = await lineage.gate({
      artifact: tip,
      ...ACTION,
      reads: [{ key: "root", version: "v1" }],
    });
    if (!decision.allowed) throw new Error(decision.detail);
  },
  async "A change that reaches everything, and recovery"(lineage) {
    await lineage.facts.set("root", { value: 2 });
    await lineage.recover();
  },
  async "A page each of the plan, the graph and the artifacts"({ transport, base }) {
    for (const list of ["reconciliation", "graph", "artifacts"])
      await transport.get(`${base}/${list}`, { limit: 1000 });
  },
  async "History of a tenth as many events, written and read"(lineage, { id }) {
    const events = Number(id.slice(1)) / 10;
    for (let start = 0; start < events; start += 1000) {
      await lineage.batch({
        observations: Array.from({ length: 1000 }, (_, index) => ({
          key: `k${start + index}`,
          version: "1",
          value: 1,
        })),
      });
      await drained(lineage);
    }
    let read = 0;
    for await (const _ of lineage.history()) read++;
    if (read < events) throw new Error("History is short.");
  },
  async "The integrity check"(lineage) {
    const { ok, problems } = await lineage.checkIntegrity();
    if (!ok) throw new Error(problems[0].detail);
  },
};

for (const size of [100_000, 1_000_000]) {
  const service = await startStillholds({ shared: { inspectorPort: 0 } });
  try {
    const lineage = await lineageShaped(service, "large", "layers", size);
    const ask = await inspect(service.miniflare);
    console.log(`${size.toLocaleString("en")} revisions:`);
    for (const [name, step] of Object.entries(STEPS)) {
      // V8 gives heap back slowly, so its size just after a request bounds what the request held, garbage included.
      let most = 0;
      let running = true;
      const watching = (async () => {
        for (let last = false; !last; await new Promise((resolve) => setTimeout(resolve, 50))) {
          last = !running;
          most = Math.max(most, (await ask("Runtime.getHeapUsage")).totalSize / 2 ** 20);
        }
      })();
      await step(lineage, { id: `r${size}`, revision: 1 });
      running = false;
      await watching;
      console.log(
        `  ${name}: ${most.toFixed(0)} MB of heap (at most ${ISOLATE_MB}: ${most <= ISOLATE_MB ? "met" : "MISSED"})`,
      );
    }
  } finally {
    await service.stop();
  }
}
