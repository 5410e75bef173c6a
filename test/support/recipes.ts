import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { executeFenced, Stillholds } from "#client/index.ts";
import { root } from "./cli.ts";

export const recipeFile = (name) => join(root, `examples/targets/${name}.yaml`);

/** The adapter of a recipe as it is shipped, but for the origin that it calls. */
export function recipe(name, origin) {
  const text = readFileSync(recipeFile(name), "utf8");
  return parse(text.replace(/(?<=url: )https:\/\/[^/]+/, origin)).adapters[name];
}

/** Registers an adapter, and gives the steps of an agent that holds no credential of the target's. */
export async function agentFor(service, adapter) {
  const name = `ordinary-${randomUUID()}`;
  await service.stillholds.adapters.put(name, { ...adapter, timeoutMs: 30_000 });
  const scopes = ["read", "observe", "publish", "gate", "authority:shop"];
  const { key } = await service.stillholds.keys.create({ name: "agent", scopes });
  const client = new Stillholds({ url: service.url, key, timeoutMs: 60_000 });
  return {
    name,
    /** Publishes a plan on these versions, in a lineage of its own unless one is given. */
    async plan(versions, lineage = client.lineage(`${name}-${randomUUID()}`)) {
      const reads = lineage.track();
      for (const [fact, version] of Object.entries(versions))
        await reads.observe(fact, () => ({ version, value: version }));
      const artifact = await reads.publish({ id: randomUUID(), kind: "plan", payload: {} });
      await service.stillholds.lineage(lineage.name).configure({ maxEvidenceAgeMs: 60_000 });
      /** `meanwhile` runs after the last read, where only the target can notice a change. */
      const run = ({ token, meanwhile, ...terms }) =>
        executeFenced(lineage, {
          artifact,
          operation: adapter.operation,
          ttlMs: 600_000,
          precondition: { adapter: name, token },
          authority: "shop",
          async reread() {
            await meanwhile?.();
            return { token };
          },
          ...terms,
        });
      return { lineage, run };
    },
  };
}
